package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"atoll.dev/atoll/internal/testbed"
)

func scrapeHub(t *testing.T, hub *testbed.Hub) string {
	t.Helper()
	body, err := hub.Client.CoreV1().RESTClient().Get().AbsPath("/metrics").DoRaw(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(regexp.MustCompile(`(?m)^atoll_.*$`).FindAllString(string(body), -1), "\n")
}

// hasMetrics checks for lines that match each pattern whole. Braces stand for themselves.
func hasMetrics(t *testing.T, hub *testbed.Hub, patterns ...string) testbed.Check {
	return func() error {
		served := scrapeHub(t, hub)
		for _, pattern := range patterns {
			if !regexp.MustCompile("(?m)^" + pattern + "$").MatchString(served) {
				return fmt.Errorf("no metric matches %s among:\n%s", pattern, served)
			}
		}
		return nil
	}
}

func isReady(t *testing.T, hub *testbed.Hub) testbed.Check {
	return func() error {
		body, err := hub.Client.CoreV1().RESTClient().Get().AbsPath("/readyz").Param("verbose", "").DoRaw(t.Context())
		if err != nil || !strings.Contains(string(body), "[+]atoll-caches ok") {
			return fmt.Errorf("/readyz says %s (%w)", body, err)
		}
		return nil
	}
}

// restartsUnready starts a hub that was killed. A request that waits at its socket is the first to be answered, long before the caches are read.
func restartsUnready(t *testing.T, hub *testbed.Hub, admin *testbed.API) {
	t.Helper()
	first := make(chan string, 1)
	go func() {
		var body []byte
		for ; len(body) == 0 && t.Context().Err() == nil; time.Sleep(20 * time.Millisecond) {
			body, _ = admin.Client.CoreV1().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).DoRaw(t.Context())
		}
		first <- string(body)
	}()
	hub.Restart()
	if said := <-first; !strings.Contains(said, "[-]atoll-caches failed") {
		t.Errorf("/readyz of a starting hub says:\n%s", said)
	}
}

func TestMetricsLogsAndDoctorFollowAMember(t *testing.T) {
	t.Parallel()
	hub, a, doctor := testbed.NewHub(t, "--log-format", "json", "-v", "1", "--removal-threshold", "1"), testbed.NewMember(t), []string{"doctor"}
	role := a.Apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NAMESPACE}, rules: [{apiGroups: [""], resources: [configmaps], verbs: ["*"]}]}`)
	hub.Join("a", a, "--role", role.GetName(), "--label", "tier=web")
	hub.Apply(`{apiVersion: policy.karmada.io/v1alpha1, kind: PropagationPolicy, metadata: {name: web}, spec: {
  resourceSelectors: [`+configMaps+`, `+deployments+`], placement: {clusterAffinity: {labelSelector: {matchLabels: {tier: web}}}}}}`, configMap("flags", "colour: blue"))
	hub.Await("rb/flags-configmap", fullyApplied, "True")
	a.Patch("configmap/flags", `{data: {colour: red}}`)
	testbed.Eventually(t, printsRows(hub, doctor, "All is well."), hasMetrics(t, hub, "atoll_leader 1", `atoll_member_ready{cluster="a"} 1`,
		`atoll_member_drift_repairs_total{cluster="a"} 1`, `atoll_member_delivery_lag_seconds_count{cluster="a"} [1-9]\d*`, `atoll_member_errors_total{cluster="a"} 0`))
	hub.Atoll("doctor")

	rules, err := os.ReadFile("../deploy/alerts.yaml")
	if err != nil {
		t.Fatal(err)
	}
	named := regexp.MustCompile(`atoll_\w+`).FindAllString(string(rules), -1)
	for i := range named {
		named[i] += `[{ ].*`
	}
	if testbed.Now(t, hasMetrics(t, hub, named...)); len(named) == 0 || strings.Contains(scrapeHub(t, hub), "flags") {
		t.Errorf("the alerts name %q, and the metrics may name no object:\n%s", named, scrapeHub(t, hub))
	}

	hub.Apply(deployment("cart", "app:1", 1))
	testbed.Eventually(t, printsRows(hub, doctor, "Fault in cluster a (rights): The hub may not create deployments.apps", "(stuck): Stuck objects: 1, such as Deployment $NAMESPACE/cart"),
		hasMetrics(t, hub, `atoll_member_copies{cluster="a",state="stuck"} 1`, `atoll_member_errors_total{cluster="a"} [1-9]`))
	hub.Apply(rolloutPolicy(deployments, "{name: all, deadline: 1s}"))
	rolloutAt(hub.API, "cart-deployment", "Complete", "")
	hub.Apply(deployment("cart", "app:2", 1))
	testbed.Eventually(t, hasMetrics(t, hub, `atoll_rollouts{phase="Halted"} 1`), printsRows(hub, doctor, "Fault in the hub (rollouts): Halted: Deployment $NAMESPACE/cart"))
	hub.Delete("deployment/cart")
	hub.AwaitGone("deployment/cart")

	b := testbed.NewMember(t)
	hub.Join("b", b, "--label", "tier=db")
	hub.Patch("pp/web", `{spec: {placement: {clusterAffinity: {labelSelector: {matchLabels: {tier: db}}}}}}`)
	testbed.Eventually(t, printsRows(hub, []string{"status"}, "HOLD REMOVALS CAUSE", "atoll approve hold-"), printsRows(hub, doctor, "Warning in the hub (holds)"),
		hasMetrics(t, hub, "atoll_holds 1", "atoll_held_removals 1", `atoll_member_copies{cluster="a",state="held"} 1`))

	b.Link.Cut()
	testbed.Eventually(t, hasMetrics(t, hub, `atoll_member_ready{cluster="b"} 0`))
	testbed.Now(t, printsRows(hub, doctor, "Fault in cluster b (ready)"), isReady(t, hub))
	failsSaying(t, "faults found")(hub.TryAtoll("doctor"))

	hub.Atoll("unjoin", "a")
	testbed.Eventually(t, func() error {
		if served := scrapeHub(t, hub); strings.Contains(served, `cluster="a"`) {
			return fmt.Errorf("an unjoined member still has series:\n%s", served)
		}
		return nil
	})
	log := hub.Process().Log()
	for line := range strings.Lines(log) {
		if !json.Valid([]byte(line)) && !strings.HasPrefix(line, "The hub is serving") {
			t.Errorf("a line of the log is not JSON: %s", line)
		}
	}
	if !strings.Contains(log, `"level":"DEBUG","msg":"Delivered","object":"ConfigMap `+hub.Namespace+`/flags","cluster":"a"`) {
		t.Errorf("the log does not tell of the delivery:\n%s", log)
	}
}
