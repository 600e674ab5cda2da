package e2e

import (
	"fmt"
	"strings"
	"testing"

	"atoll.dev/atoll/internal/testbed"
)

// flaggedDeployment refers to the ConfigMap flags.
func flaggedDeployment(name, image string) string {
	return strings.Replace(deployment(name, image, 1), "{name: app,", "{name: app, envFrom: [{configMapRef: {name: flags}}],", 1)
}

// canaryThenApproval has a first, b after an approval, and c in no stage. It asks for no health, which bare members lack.
func canaryThenApproval(selector string) string {
	return rolloutPolicy(selector, rolloutStage("canary", "a", "healthGate: Applied"), rolloutStage("prod", "b", "healthGate: Applied", "requireApproval: true"))
}

func TestRolloutThroughAgents(t *testing.T) {
	t.Parallel()
	testbed.ThroughAgents(t, TestRolloutMovesDependenciesAlong, TestRolloutOfAFederatedObject, TestRolloutOfAWork,
		TestSetFollowsItsPlacement, TestSetRollsOutByItsWorksConditions)
}

func TestRolloutMovesDependenciesAlong(t *testing.T) {
	t.Parallel()
	f := testbed.Shared(t)
	const cart, flags, colour = "deployment/cart", "configmap/flags", "data.colour"
	has := func(m *testbed.Member, wantImage, wantColour string) {
		t.Helper()
		testbed.Eventually(t, m.Has(cart, image, wantImage), m.Has(flags, colour, wantColour))
	}
	f.Hub.Apply(propagation("all", deployments, "a, b", "propagateDeps: true"), canaryThenApproval(deployments), configMap("flags", "colour: red"), flaggedDeployment("cart", "cart:1"))
	has(f.B, "cart:1", "red")

	last := [2]string{"cart:1", "red"}
	for _, step := range []struct {
		image, colour string
		reversed      bool
	}{{"cart:1", "green", false}, {"cart:2", "blue", false}, {"cart:3", "pink", true}} {
		edits := []string{configMap("flags", "colour: "+step.colour), flaggedDeployment("cart", step.image)}
		if step.reversed {
			edits[0], edits[1] = edits[1], edits[0]
		}
		f.Hub.Apply(edits...)
		has(f.A, step.image, step.colour)
		rolloutAt(f.Hub.API, "cart-deployment", "AwaitingApproval", "prod")
		f.B.Patch(flags, `{data: {colour: drifted}}`)
		has(f.B, last[0], last[1])
		testbed.Now(t, neverSent(step.colour, f.B))
		f.Hub.Atoll("approve", cart)
		has(f.B, step.image, step.colour)
		rolloutAt(f.Hub.API, "cart-deployment", "Complete", "")
		last = [2]string{step.image, step.colour}
	}

	t.Log("a shared dependency waits for every workload, and each workload waits for it")
	f.Hub.Apply(flaggedDeployment("till", "till:1"))
	f.B.Await("deployment/till")
	f.Hub.Apply(configMap("flags", "colour: grey"), flaggedDeployment("cart", "cart:4"))
	rolloutAt(f.Hub.API, "cart-deployment", "AwaitingApproval", "prod")
	rolloutAt(f.Hub.API, "till-deployment", "AwaitingApproval", "prod")
	f.Hub.Atoll("approve", cart)
	f.Hub.Await("rollouts.atoll.dev/cart-deployment", "status.message", testbed.Containing("till"))
	testbed.Eventually(t, announced(f.Hub, "flags", "moves with"), neverSent("grey", f.B), neverSent("cart:4", f.B))

	t.Log("undo takes the dependency back too")
	f.Hub.Atoll("rollout", "undo", cart)
	has(f.A, "cart:3", "pink")

	t.Log("a pruned dependency stays for the clusters that are held, and a revert takes its copies over")
	f.Hub.Delete("deployment/till")
	f.Hub.AwaitGone("deployment/till")
	f.Hub.Apply(configMap("flags", "colour: pink"), flaggedDeployment("cart", "cart:3"))
	rolloutAt(f.Hub.API, "cart-deployment", "Complete", "")
	has(f.A, "cart:3", "pink")
	kept := []testbed.Check{sameObject(f.A.API, flags), sameObject(f.B.API, flags)}
	f.Hub.Apply(deployment("cart", "cart:5", 1))
	f.Hub.Delete(flags)
	testbed.Eventually(t, f.A.Has(cart, image, "cart:5"), f.Hub.Lacks(flags), announced(f.Hub, "flags", "an earlier revision may need it"))
	f.Hub.Apply(configMap("flags", "colour: pink"), flaggedDeployment("cart", "cart:3"))
	has(f.A, "cart:3", "pink")
	testbed.Eventually(t, f.Hub.Has("rb/flags-configmap", fullyApplied, "True"), f.Hub.Has("rollouts.atoll.dev/flags-configmap"))
	testbed.Now(t, kept...)

	t.Log("deleting the workload does not wait")
	f.Hub.Apply(flaggedDeployment("cart", "cart:6"))
	rolloutAt(f.Hub.API, "cart-deployment", "AwaitingApproval", "prod")
	f.Hub.Delete(cart)
	testbed.Eventually(t, f.Hub.Lacks(cart), f.B.Lacks(cart), f.B.Lacks(flags))
}

func TestRolloutOfAnOverride(t *testing.T) {
	t.Parallel()
	f := testbed.Shared(t)
	const flags, rollout, colour = "configmap/flags", "flags-configmap", "data.colour"
	override := func(value, clusters string) string {
		return fmt.Sprintf(`{apiVersion: policy.karmada.io/v1alpha1, kind: OverridePolicy, metadata: {name: colour}, spec: {resourceSelectors: [%s],
  overrideRules: [{targetCluster: {clusterNames: [%s]}, overriders: {plaintext: [{path: /data/colour, operator: replace, value: %s}]}}]}}`, configMaps, clusters, value)
	}
	f.Hub.Apply(propagation("all", configMaps, "a, b, c"), override("green", "a, b, c"), configMap("flags", "colour: red"))
	f.C.Await(flags, colour, "green")
	f.Hub.Apply(canaryThenApproval(configMaps), override("blue", "a, b, c"))
	f.A.Await(flags, colour, "blue")
	rolloutAt(f.Hub.API, rollout, "AwaitingApproval", "prod")
	f.C.Delete(flags)
	testbed.Eventually(t, f.C.Has(flags, colour, "green"), neverSent("blue", f.B, f.C), announced(f.Hub, "flags", "atoll approve"))
	if out := f.Hub.Atoll("adopt", flags); strings.Count(out, "already the hub's") != 3 {
		t.Errorf("adopting copies that the rollout holds back says:\n%s", out)
	}

	t.Log("a pause holds an approved stage, and the cluster that is in none")
	f.Hub.Atoll("rollout", "pause", flags)
	if out, err := f.Hub.TryAtoll("approve", flags); err == nil {
		t.Errorf("a paused rollout was approved: %s", out)
	}
	f.Hub.Atoll("rollout", "resume", flags)
	f.Hub.Atoll("approve", flags)
	f.C.Await(flags, colour, "blue")
	rolloutAt(f.Hub.API, rollout, "Complete", "")

	if _, err := f.Hub.TryAtoll("rollout", "undo", flags); err == nil || !strings.Contains(err.Error(), "nothing was undone") {
		t.Errorf("undoing a complete rollout ended with %v", err)
	}

	t.Log("a stage for which a change makes no difference needs no approval")
	f.Hub.Apply(override("blue", "a, b"))
	f.C.Await(flags, colour, "red")
	rolloutAt(f.Hub.API, rollout, "Complete", "")

	t.Log("without the policy, a change that was held goes everywhere only when a person says so")
	f.Hub.Apply(override("grey", "a, b"))
	rolloutAt(f.Hub.API, rollout, "AwaitingApproval", "prod")
	f.Hub.Delete("rolloutpolicy/staged")
	rolloutAt(f.Hub.API, rollout, "AwaitingApproval", "(all)")
	testbed.Now(t, neverSent("grey", f.B))
	f.Hub.Atoll("approve", flags)
	testbed.Eventually(t, f.B.Has(flags, colour, "grey"), f.Hub.Lacks("rollouts.atoll.dev/"+rollout))
}

func TestRolloutOfAFederatedObject(t *testing.T) {
	t.Parallel()
	f := testbed.Shared(t)
	const cart, flags, rollout = "deployment/cart", "configmap/flags", "cart-federateddeployment"
	apply := func(version, colour string, replicas int) {
		const placed = `placement: {clusters: [{name: a}, {name: b}]}`
		f.Hub.Apply(
			`{apiVersion: types.kubefed.io/v1beta1, kind: FederatedConfigMap, metadata: {name: flags}, spec: {template: {data: {colour: `+colour+`}}, `+placed+`}}`,
			fmt.Sprintf(`{apiVersion: types.kubefed.io/v1beta1, kind: FederatedDeployment, metadata: {name: cart}, spec: {template: %s, %s, overrides: [{clusterName: b,
  clusterOverrides: [{path: /spec/replicas, value: %d}, {path: /spec/template/spec/containers/0/image, value: "mirror/cart:%s"}]}]}}`,
				flaggedDeployment("cart", "cart:"+version), placed, replicas, version))
	}
	f.Hub.Apply(`{apiVersion: types.kubefed.io/v1beta1, kind: FederatedNamespace, metadata: {name: $NAMESPACE}, spec: {placement: {clusterSelector: {}}}}`,
		canaryThenApproval(`{kind: FederatedDeployment}`))
	apply("1", "red", 2)
	testbed.Eventually(t, f.B.Has(cart), f.B.Has(flags))

	apply("2", "blue", 2)
	testbed.Eventually(t, f.A.Has(cart, image, "cart:2"), f.A.Has(flags, "data.colour", "blue"))
	revision := rolloutAt(f.Hub.API, rollout, "AwaitingApproval", "prod").Field("status.revision")
	f.Hub.Await("federateddeployment/cart", testbed.Condition("Propagation", "status"), "False", testbed.Condition("Propagation", "message"), testbed.Containing("approval"))

	t.Log("an override of the replicas is scaling, and no new revision")
	apply("2", "blue", 5)
	f.B.Await(cart, image, "mirror/cart:1", "spec.replicas", 5)
	testbed.Now(t, neverSent("cart:2", f.B), neverSent("blue", f.B))
	f.Hub.Atoll("approve", "federateddeployment/cart", "--revision", revision)
	testbed.Eventually(t, f.B.Has(cart, image, "mirror/cart:2"), f.B.Has(flags, "data.colour", "blue"))
	f.Hub.Await("federateddeployment/cart", testbed.Condition("Propagation", "status"), "True")
}

func TestRolloutOfAWork(t *testing.T) {
	t.Parallel()
	f := sharedForWorks(t)
	work, rollout := f.work("shop"), f.Namespace+"-shop-manifestwork"
	apply := func(colour, other string) {
		in := "namespace: " + f.Namespace
		f.works.Apply(fmt.Sprintf(`{apiVersion: work.open-cluster-management.io/v1, kind: ManifestWork, metadata: {name: %s-shop, labels: {test: %[1]s}},
  spec: {workload: {manifests: [%s, %s]}}}`, f.Namespace, configMap("flags", "colour: "+colour, in), configMap(other, "", in)))
	}
	f.Hub.Apply(`{apiVersion: atoll.dev/v1alpha1, kind: ClusterRolloutPolicy, metadata: {name: $NAMESPACE}, spec: {
  resourceSelectors: [{kind: ManifestWork, labelSelector: {matchLabels: {test: $NAMESPACE}}}], stages: [{name: all, requireApproval: true, soak: 1h}]}}`)
	apply("red", "old")
	f.applied("shop")
	before := []testbed.Check{f.A.Has("configmap/flags", "data.colour", "red"), f.A.Has("configmap/old"), f.A.Lacks("configmap/new")}

	apply("blue", "new")
	rolloutAt(f.works, rollout, "AwaitingApproval", "all")
	f.reported("shop", workApplied, "False", testbed.Condition("Applied", "message"), testbed.Containing("AwaitingApproval"))
	testbed.Now(t, before...)

	f.Hub.Atoll("approve", work, "-n", "a")
	testbed.Eventually(t, f.A.Has("configmap/flags", "data.colour", "blue"), f.A.Lacks("configmap/old"), f.A.Has("configmap/new"))
	rolloutAt(f.works, rollout, "Soaking", "all")
	f.Hub.Atoll("rollout", "undo", work, "-n", "a")
	testbed.Eventually(t, before...)
	f.deleteWork("shop")
	testbed.Now(t, f.A.Lacks("configmap/old"))
}

func TestARolloutThatSoaksIsNotStuck(t *testing.T) {
	t.Parallel()
	f := testbed.Shared(t)
	f.Hub.Apply(propagation("all", configMaps, "a, b"), configMap("flags", "colour: red"), `{apiVersion: atoll.dev/v1alpha1, kind: RolloutPolicy,
  metadata: {name: slow}, spec: {resourceSelectors: [`+configMaps+`], stages: [{name: canary, clusterSelector: {matchLabels: {name: a}}, soak: 1h}]}}`)
	rolloutAt(f.Hub.API, "flags-configmap", "Complete", "")
	f.Hub.Apply(configMap("flags", "colour: blue"))
	rolloutAt(f.Hub.API, "flags-configmap", "Soaking", "canary")
	if status := f.Hub.Atoll("status", "-n", f.Namespace); !strings.Contains(status, "Nothing is stuck") {
		t.Errorf("the rollout is listed as stuck:\n%s", status)
	}
	if status := f.Hub.Atoll("status", "configmap/flags"); !strings.Contains(status, "held at revision") || strings.Contains(status, "Stuck") {
		t.Errorf("status does not say what b waits for:\n%s", status)
	}
}
