package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"atoll.dev/atoll/internal/testbed"
)

func guardedConfigMaps(prefix string, n int) (manifests []string) {
	for i := range n {
		manifests = append(manifests, configMap(fmt.Sprint(prefix, i), "", "labels: {set: "+prefix+"}"))
	}
	return manifests
}

func holdsConfigMaps(m *testbed.API, set string, n int) testbed.Check {
	return func() error {
		if got := len(m.List("configmaps", "set="+set)); got != n {
			return fmt.Errorf("the member has %d ConfigMaps of set %s, not %d", got, set, n)
		}
		return nil
	}
}

// theHold waits for the hub to have one hold, of so many objects, or none for 0.
func theHold(t *testing.T, hub *testbed.API, objects int) (hold testbed.Object) {
	t.Helper()
	testbed.Eventually(t, func() error {
		switch holds := hub.List("holds.atoll.dev"); {
		case objects == 0 && len(holds) == 0:
		case len(holds) == 1 && holds[0].Field("objects") == fmt.Sprint(objects):
			hold = holds[0]
		default:
			return fmt.Errorf("the holds are %v, not one of %d objects", holds, objects)
		}
		return nil
	})
	return hold
}

// The steps share one hub with the default threshold, since holds are the whole hub's.
func TestRemovalGuard(t *testing.T) {
	t.Parallel()
	f := testbed.Private(t, 2)
	label := func(cluster, env string) { f.Hub.Patch("cluster/"+cluster, `{metadata: {labels: {env: `+env+`}}}`) }
	byLabel := strings.Replace(propagation("prod", `{apiVersion: v1, kind: ConfigMap, labelSelector: {matchLabels: {set: plain}}}`, ""),
		"clusterNames: []", "labelSelector: {matchLabels: {env: prod}}", 1)
	label("a", "prod")
	label("b", "prod")
	f.Hub.Apply(byLabel, `{apiVersion: types.kubefed.io/v1beta1, kind: FederatedNamespace, metadata: {name: $NAMESPACE}, spec: {placement: {clusterSelector: {}}}}`)
	f.Hub.Apply(guardedConfigMaps("plain", 49)...)
	f.Hub.Apply(`{apiVersion: types.kubefed.io/v1beta1, kind: FederatedConfigMap, metadata: {name: flags},
  spec: {template: {metadata: {labels: {set: federated}}}, placement: {clusterSelector: {matchLabels: {env: prod}}}}}`)
	whole := []testbed.Check{holdsConfigMaps(f.B.API, "plain", 49), holdsConfigMaps(f.B.API, "federated", 1)}
	testbed.Eventually(t, append(whole, holdsConfigMaps(f.A.API, "plain", 49))...)

	t.Log("a label that would remove 50 objects, of two dialects, removes none, also after a restart")
	label("b", "test")
	hold := theHold(t, f.Hub.API, 50)
	if cause := hold.Field("causes[*].message"); cause != "the labels of cluster b changed" {
		t.Errorf("the cause is %q", cause)
	}
	f.Hub.Await("rb/plain0-configmap", whyNot, testbed.Containing("atoll approve "+hold.GetName()))
	f.Hub.Restart()
	if status := f.Hub.Atoll("status"); !strings.Contains(status, "atoll approve "+hold.GetName()) || !strings.Contains(status, "labels of cluster b") {
		t.Errorf("atoll status does not show the hold:\n%s", status)
	}
	testbed.Consistently(t, append(whole, f.B.NoWrites(http.MethodDelete))...)

	t.Log("deleting a source is not held, and does not free the rest")
	f.Hub.Delete("configmap/plain48")
	f.Hub.AwaitGone("configmap/plain48")
	theHold(t, f.Hub.API, 49)

	t.Log("undoing the change clears the hold")
	label("b", "prod")
	theHold(t, f.Hub.API, 0)
	f.Hub.Apply(guardedConfigMaps("plain", 50)...)
	testbed.Eventually(t, holdsConfigMaps(f.B.API, "plain", 50))

	t.Log("a selector is held too, until somebody who may approves")
	f.Hub.Apply(strings.Replace(byLabel, "{env: prod}", "{name: a}", 1))
	hold = theHold(t, f.Hub.API, 50)
	if cause, want := hold.Field("causes[*].message"), "the placement of PropagationPolicy "+f.Namespace+"/prod changed"; cause != want {
		t.Errorf("the cause is %q, not %q", cause, want)
	}
	if out, err := f.Hub.TryAtoll("approve", "hold-nosuch"); err == nil {
		t.Errorf("a hold that does not exist was approved: %s", out)
	}
	testbed.Now(t, holdsConfigMaps(f.B.API, "plain", 50))
	f.Hub.Atoll("approve", hold.GetName())
	testbed.Eventually(t, holdsConfigMaps(f.B.API, "plain", 0))

	t.Log("a small change goes through, since what a person approved does not count")
	label("b", "test")
	testbed.Eventually(t, holdsConfigMaps(f.B.API, "federated", 0))

	t.Log("undoing a move is not held in its turn")
	f.Hub.Apply(strings.Replace(byLabel, "{env: prod}", "{name: b}", 1))
	theHold(t, f.Hub.API, 50)
	testbed.Eventually(t, holdsConfigMaps(f.B.API, "plain", 50))
	f.Hub.Apply(strings.Replace(byLabel, "{env: prod}", "{name: a}", 1))
	testbed.Eventually(t, holdsConfigMaps(f.B.API, "plain", 0), holdsConfigMaps(f.A.API, "plain", 50))
	theHold(t, f.Hub.API, 0)

	t.Log("a drain is not held")
	f.Hub.Apply(strings.Replace(byLabel, "labelSelector: {matchLabels: {env: prod}}", "", 1))
	testbed.Eventually(t, holdsConfigMaps(f.B.API, "plain", 50))
	f.Hub.Atoll("drain", "a")
	testbed.Now(t, holdsConfigMaps(f.A.API, "plain", 0))
	theHold(t, f.Hub.API, 0)
}
