package e2e

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"atoll.dev/atoll/internal/testbed"
)

const (
	// karmadaMarks is metadata as Karmada leaves it on a member.
	karmadaMarks = `labels: {karmada.io/managed: "true", work.karmada.io/permanent-id: w1, propagationpolicy.karmada.io/permanent-id: p1},
  annotations: {work.karmada.io/name: w, work.karmada.io/conflict-resolution: abort, resourcetemplate.karmada.io/uid: u1}`
	karmadaManaged  = `metadata.labels.karmada\.io/managed`
	adoptionRequest = `metadata.annotations.work\.karmada\.io/conflict-resolution`
)

// leftByKarmada creates an object on a member, with Karmada's marks.
func leftByKarmada(m *testbed.Member, manifest string) {
	m.Create(strings.Replace(manifest, "metadata: {", "metadata: {"+karmadaMarks+", ", 1))
}

// adoptedOn checks that an object bears this hub's mark and none of Karmada's.
func adoptedOn(m *testbed.Member, ref string) testbed.Check {
	return func() error {
		o, err := m.TryGet(ref)
		if err == nil && (o.Field(hubMark) == "" || strings.Contains(fmt.Sprint(o.GetLabels(), o.GetAnnotations()), "karmada.io")) {
			return fmt.Errorf("%s is not the hub's alone:\n%s", ref, o)
		}
		return err
	}
}

// wantRows fails unless each pattern matches in a table, whose cells are set one space apart.
func wantRows(t *testing.T, table string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(regexp.MustCompile(" +").ReplaceAllString(table, " ")) {
			t.Errorf("no row matches %q in:\n%s", pattern, table)
		}
	}
}

func failsToHandOver(t *testing.T, hub *testbed.Hub, args ...string) string {
	t.Helper()
	out, err := hub.TryAtoll(args...)
	if err == nil {
		t.Fatalf("atoll %v succeeded:\n%s", args, out)
	}
	return out + err.Error()
}

func TestAdoptRestartsNoPod(t *testing.T) {
	t.Parallel()
	hub, m := testbed.NewHub(t), testbed.NewFullMember(t)
	namespace := "namespace/" + hub.Namespace
	service := `{apiVersion: v1, kind: Service, metadata: {name: cart}, spec: {selector: {app: cart}, ports: [{port: 80}]}}`
	for _, manifest := range []string{`{apiVersion: v1, kind: Namespace, metadata: {name: $NAMESPACE}}`, deployment("cart", "cart:1", 2), service} {
		leftByKarmada(m, manifest)
	}
	spec := m.Await("deployment/cart", "status.availableReplicas", 2).Field("spec")
	kept := []testbed.Check{m.Has("deployment/cart", "spec", spec), m.Has("service/cart", "spec", m.Get("service/cart").Field("spec"))}
	for _, pod := range m.List("pods") {
		kept = append(kept, sameObject(m.API, "pod/"+pod.GetName()))
	}
	hub.Join("a", m)
	hub.Apply(propagation("p", deployments+", {apiVersion: v1, kind: Service}", "a"), deployment("cart", "cart:1", 2), service)

	wantRows(t, hub.Atoll("adopt", "--all", "--dry-run"), `Deployment \S+/cart a \(replicas: 2\) would adopt`, `Namespace \S+ a would adopt`)
	testbed.Consistently(t, m.Has("deployment/cart", karmadaManaged, "true"), m.Has(namespace, karmadaManaged, "true"))

	wantRows(t, hub.Atoll("adopt", "--all"), `Deployment .* adopted`, `Service \S+ a adopted`, `Namespace \S+ a adopted`)
	for _, ref := range []string{namespace, "deployment/cart", "service/cart"} {
		testbed.Now(t, adoptedOn(m, ref), hub.Has(ref, adoptionRequest, ""))
	}
	testbed.Eventually(t, hub.Has("deployment/cart", "status.availableReplicas", 2), m.Has(namespace, `metadata.annotations.adoption\.atoll\.dev/requested`, ""))
	testbed.Consistently(t, kept...)
}

func TestAdoptKeepsAJobsSelector(t *testing.T) {
	t.Parallel()
	f := testbed.Shared(t)
	const job = `{apiVersion: batch/v1, kind: Job, metadata: {name: seed}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: seed}]}}}}`
	f.A.Await("namespace/" + f.Namespace)
	leftByKarmada(f.A, job)
	// Karmada sends an empty selector, and so owns the one that the member generates.
	f.A.Patch("job/seed", `{metadata: {managedFields: [{manager: controller-manager, operation: Update, apiVersion: batch/v1,
  fieldsType: FieldsV1, fieldsV1: {"f:spec": {"f:selector": {}}}}]}}`)
	spec := f.A.Get("job/seed").Field("spec")
	f.Hub.Apply(propagation("p", "{apiVersion: batch/v1, kind: Job}", "a"), job)
	f.Hub.Atoll("adopt", "job/seed")
	testbed.Now(t, adoptedOn(f.A, "job/seed"), f.A.Has("job/seed", "spec", spec))
}

func TestAdoptTakesOnlyWhatIsChosenAndOnlyOnce(t *testing.T) {
	t.Parallel()
	f := testbed.Shared(t)
	for _, m := range []*testbed.Member{f.A, f.B} {
		m.Await("namespace/" + f.Namespace)
		leftByKarmada(m, configMap("flags", "x: theirs"))
		leftByKarmada(m, configMap("other", "x: theirs"))
	}
	f.Hub.Apply(propagation("p", configMaps, "a"), configMap("flags", "x: ours", "labels: {move: now}"), configMap("other", "x: ours"))
	wantRows(t, f.Hub.Atoll("adopt", "-l", "move=now"), `ConfigMap \S+/flags a adopted`)
	testbed.Now(t, adoptedOn(f.A, "configmap/flags"), f.A.Has("configmap/other", "data.x", "theirs"))
	wantRows(t, f.Hub.Atoll("adopt", "cm/flags"), `flags a already the hub's`)

	f.Hub.Apply(propagation("p", configMaps, "a, b"))
	f.Hub.Await("rb/flags-configmap", whyNot, testbed.Containing("b: an object of that name exists"))
	testbed.Now(t, f.B.Has("configmap/flags", "data.x", "theirs"))
}

func TestAdoptWithdrawsOnlyItsOwnRequest(t *testing.T) {
	t.Parallel()
	f := testbed.Shared(t)
	f.Hub.Patch("namespace/"+f.Namespace, `{metadata: {annotations: {work.karmada.io/conflict-resolution: overwrite}}}`)
	f.Hub.Atoll("adopt", "namespace/"+f.Namespace)
	testbed.Now(t, f.Hub.Has("namespace/"+f.Namespace, adoptionRequest, "overwrite"))
}

func TestAdoptNeedsItsGrant(t *testing.T) {
	t.Parallel()
	f := testbed.Shared(t)
	f.A.Await("namespace/" + f.Namespace)
	leftByKarmada(f.A, configMap("flags", ""))
	role := `{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: tenant},
  rules: [{apiGroups: ["", %s], resources: ["*"], verbs: [get, list, patch, adopt]}, {apiGroups: [atoll.dev], resources: [placementsummaries], verbs: [list]}]}`
	f.Hub.Apply(propagation("p", configMaps, "a"), configMap("flags", ""), fmt.Sprintf(role, "apps"),
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: tenant},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tenant}, subjects: [{kind: User, name: tenant}]}`)
	config, err := clientcmd.LoadFromFile(f.Hub.Kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	for _, user := range config.AuthInfos {
		user.Impersonate = "tenant"
	}
	tenant := filepath.Join(t.TempDir(), "kubeconfig")
	if err := clientcmd.WriteToFile(*config, tenant); err != nil {
		t.Fatal(err)
	}
	adopt := func(want string) testbed.Check {
		return func() error {
			if out, err := testbed.TryAtoll("adopt", "--all", "--kubeconfig", tenant); !regexp.MustCompile(want).MatchString(out) {
				return errors.Join(fmt.Errorf("nothing matches %q in:\n%s", want, out), err)
			}
			return nil
		}
	}

	testbed.Eventually(t, adopt(`needs the verb "adopt"`))
	f.Hub.Apply(fmt.Sprintf(role, "atoll.dev"))
	testbed.Eventually(t, adopt(`Namespace .* left to an administrator`), adoptedOn(f.A, "configmap/flags"))
}

func TestAdoptSaysWhatItCouldNotTake(t *testing.T) {
	t.Parallel()
	f := testbed.Shared(t)
	f.A.Await("namespace/" + f.Namespace)
	const secret = `{apiVersion: v1, kind: Secret, metadata: {name: key}}`
	leftByKarmada(f.A, configMap("barred", ""))
	leftByKarmada(f.A, strings.ReplaceAll(deployment("cart", "cart:1", 1), "app: cart", "app: other"))
	leftByKarmada(f.A, secret)
	f.Hub.Apply(propagation("p", deployments+", {apiVersion: v1, kind: ConfigMap, name: barred}", "a"),
		propagation("paused", "{apiVersion: v1, kind: Secret}", "a", "suspension: {dispatching: true}"),
		configMap("barred", "", "annotations: {work.karmada.io/conflict-resolution: abort}"), configMap("loose", ""),
		deployment("cart", "cart:1", 1), secret)

	wantRows(t, failsToHandOver(t, f.Hub, "adopt", "cm/barred", "cm/loose", "deploy/cart", "secret/key"),
		`barred a not adopted: .* says abort`, `loose - not adopted: .* nowhere`, `cart a .* not adopted: .*immutable`,
		`key a not adopted: .*suspended`, `and 3 more are not fully adopted`)
	testbed.Now(t, f.Hub.Has("configmap/barred", adoptionRequest, "abort"), f.Hub.Has("deployment/cart", adoptionRequest, ""),
		f.Hub.Has("secret/key", adoptionRequest, ""), f.A.Has("secret/key", karmadaManaged, "true"))

	for want, args := range map[string][]string{
		"in one way":           {"cm/loose", "--all"},
		"-A needs":             {"cm/loose", "-A"},
		"not a label selector": {"-l", "a=b=c"},
		"write KIND/NAME":      {"loose"},
		"the hub has no":       {"cm/absent"},
	} {
		wantRows(t, failsToHandOver(t, f.Hub, append([]string{"adopt"}, args...)...), want)
	}
}

func TestAdoptAsksBeforeScalingToItsOwnShares(t *testing.T) {
	t.Parallel()
	f := testbed.Shared(t)
	for _, m := range []*testbed.Member{f.A, f.B} {
		m.Await("namespace/" + f.Namespace)
		leftByKarmada(m, deployment("cart", "cart:1", 2))
	}
	divided := strings.Replace(propagation("p", deployments, "a, b"), "placement: {", "placement: {replicaScheduling: {replicaSchedulingType: Divided}, ", 1)
	f.Hub.Apply(divided, deployment("cart", "cart:1", 4))

	wantRows(t, failsToHandOver(t, f.Hub, "adopt", "deploy/cart"), `cart b \(replicas: 2\) not adopted: .*--accept-shares`)
	testbed.Now(t, f.A.Has("deployment/cart", karmadaManaged, "true"))
	f.Hub.Atoll("adopt", "deploy/cart", "--accept-shares")
	testbed.Now(t, adoptedOn(f.A, "deployment/cart"), f.B.Has("deployment/cart", "spec.replicas", 2))
}

func TestAdoptSendsTheSharesThatWerePinned(t *testing.T) {
	t.Parallel()
	f := testbed.Shared(t)
	weighted := func(a, b int) string {
		return strings.Replace(propagation("p", deployments, "a, b"), "placement: {", fmt.Sprintf(`placement: {replicaScheduling: {weightPreference: {staticWeightList: [
  {targetCluster: {clusterNames: [a]}, weight: %d}, {targetCluster: {clusterNames: [b]}, weight: %d}]}}, `, a, b), 1)
	}
	for m, replicas := range map[*testbed.Member]int{f.A: 1, f.B: 2} {
		m.Await("namespace/" + f.Namespace)
		leftByKarmada(m, deployment("cart", "cart:1", replicas))
	}
	f.Hub.Apply(weighted(2, 1), deployment("cart", "cart:1", 3))
	f.Hub.Await("rb/cart-deployment", "spec.clusters[*].replicas", "2 1")
	f.Hub.Apply(weighted(1, 2))
	f.Hub.Await("rb/cart-deployment", "spec.clusters[*].replicas", "1 2")

	// The hub never ran its first shares, so it has no move to make.
	f.Hub.Atoll("adopt", "deploy/cart", "--accept-shares")
	testbed.Now(t, f.A.Has("deployment/cart", "spec.replicas", 1), f.B.Has("deployment/cart", "spec.replicas", 2))
}

func TestReleaseAndAdoptUndoEachOther(t *testing.T) {
	t.Parallel()
	f := testbed.Shared(t)
	f.Hub.Apply(propagation("p", configMaps, "a, b"), configMap("flags", "x: '1'"))
	f.Hub.Await("rb/flags-configmap", fullyApplied, "True")
	kept := sameObject(f.B.API, "configmap/flags")

	wantRows(t, f.Hub.Atoll("release", "cm/flags", "--dry-run"), `flags b would release`)
	testbed.Consistently(t, adoptedOn(f.B, "configmap/flags"))
	wantRows(t, f.Hub.Atoll("release", "cm/flags"), `flags a released`, `flags b released`)
	testbed.Now(t, f.B.Has("configmap/flags", hubMark, ""), f.Hub.Lacks("rb/flags-configmap"), f.Hub.Has("configmap/flags", "metadata.finalizers", ""))
	f.Hub.Patch("configmap/flags", `{data: {x: '2'}}`)
	testbed.Consistently(t, f.B.Has("configmap/flags", "data.x", 1))

	wantRows(t, f.Hub.Atoll("adopt", "--all"), `flags b adopted`)
	testbed.Now(t, kept, f.B.Has("configmap/flags", "data.x", 2))

	wantRows(t, f.Hub.Atoll("release", "--all"), `flags b released`, `Namespace \S+ c released`)
	f.Hub.Delete("namespace/" + f.Namespace)
	f.Hub.AwaitGone("configmap/flags")
	testbed.Consistently(t, kept, sameObject(f.C.API, "namespace/"+f.Namespace))
}

func TestAdoptAndReleaseCoverDependencies(t *testing.T) {
	t.Parallel()
	f := testbed.Shared(t)
	cart := strings.Replace(deployment("cart", "cart:1", 1), "name: app,", "name: app, envFrom: [{configMapRef: {name: flags}}],", 1)
	f.A.Await("namespace/" + f.Namespace)
	leftByKarmada(f.A, cart)
	leftByKarmada(f.A, configMap("flags", ""))
	kept := []testbed.Check{sameObject(f.A.API, "deployment/cart"), sameObject(f.A.API, "configmap/flags")}
	f.Hub.Apply(propagation("p", deployments, "a", "propagateDeps: true"), configMap("flags", ""), cart)
	f.Hub.Await("rb/flags-configmap", "spec.requiredBy[*].name", "cart-deployment")

	wantRows(t, f.Hub.Atoll("adopt", "deploy/cart"), `flags a adopted`)
	testbed.Now(t, adoptedOn(f.A, "deployment/cart"), adoptedOn(f.A, "configmap/flags"))
	// The Pods that stay still need their ConfigMap.
	f.Hub.Atoll("release", "deploy/cart")
	testbed.Consistently(t, append(kept, f.A.Has("deployment/cart", hubMark, ""))...)
}

func TestReleaseWaitsForAMemberThatIsCutOff(t *testing.T) {
	t.Parallel()
	f := testbed.Private(t, 1)
	f.Hub.Apply(propagation("p", configMaps, "a"), configMap("flags", ""))
	f.Hub.Await("rb/flags-configmap", fullyApplied, "True")
	f.A.Link.Cut()
	wantRows(t, failsToHandOver(t, f.Hub, "release", "cm/flags", "--timeout", "1s"), `flags a not released`)
	f.A.Link.Heal()
	f.Hub.Atoll("release", "cm/flags")
	testbed.Now(t, f.A.Has("configmap/flags", hubMark, ""))
}
