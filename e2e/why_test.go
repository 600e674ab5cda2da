package e2e

import (
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/yaml"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/hubclient"
	"atoll.dev/atoll/internal/testbed"
)

func whySays(t *testing.T, hub *testbed.Hub, args []string, texts ...string) {
	t.Helper()
	testbed.Eventually(t, func() error { return insightSays(hub.Atoll(append([]string{"why"}, args...)...), texts...) })
}

func TestWhyNamesThePolicyAndTheFields(t *testing.T) {
	t.Parallel()
	f := testbed.Shared(t)
	cart, in := []string{"deploy/cart", "--diff"}, "PropagationPolicy "+f.Namespace
	f.Hub.Apply(deployment("cart", "cart:1", 3), propagation("maps", configMaps, "a"), propagation("typo", `{apiVersion: apps/v1, kind: Deployment, name: carts}`, "a"))
	whySays(t, f.Hub, cart, "no policy matches", in+"/typo name closest selects the name carts")

	f.Hub.Apply(`{apiVersion: policy.karmada.io/v1alpha1, kind: PropagationPolicy, metadata: {name: shares}, spec: {resourceSelectors: [`+deployments+`], priority: 5,
  placement: {clusterAffinity: {exclude: [c]}, replicaScheduling: {replicaSchedulingType: Divided, replicaDivisionPreference: Weighted, weightPreference: {staticWeightList: [
    {targetCluster: {clusterNames: [a]}, weight: 2}, {targetCluster: {clusterNames: [b]}, weight: 1}]}}}}}`,
		`{apiVersion: policy.karmada.io/v1alpha1, kind: OverridePolicy, metadata: {name: paint}, spec: {resourceSelectors: [`+deployments+`],
  overrideRules: [{targetCluster: {clusterNames: [b]}, overriders: {labelsOverrider: [{operator: add, value: {paint: red}}]}}]}}`)
	f.Hub.Await("deployment/cart", claimedBy, "shares")
	f.Hub.Apply(propagation("low", deployments, "c"), propagation("late", deployments, "c", "priority: 9"))
	fedRun(f.A, "cart", 2)
	whySays(t, f.Hub, cart,
		in+"/shares resourceSelectors claims", in+"/late preemption lost", in+"/low priority lost",
		"a staticWeightList yes keeps its 2 of 3 replicas: its weight is 2 b staticWeightList",
		"its weight is 1; overrides: OverridePolicy "+f.Namespace+"/paint; now: the copy is not healthy yet", "c exclude no", "+ paint: red")

	f.Hub.Apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: r}, rules: [{apiGroups: [apps], resources: [deployments], verbs: [get]}]}`,
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: r}, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: r}, subjects: [{kind: User, name: ann}]}`)
	ann, err := hubclient.New(f.Hub.As("ann").Config)
	if err != nil {
		t.Fatal(err)
	}
	testbed.Eventually(t, func() error {
		why, err := ann.Why(t.Context(), v1alpha1.ObjectRef{Group: "apps", Kind: "Deployment", Namespace: f.Namespace, Name: "cart"}, true)
		if err != nil {
			return err
		}
		shown, _ := yaml.Marshal(why)
		return insightSays(string(shown), "hiddenPolicies: 3", "field: exclude", "!paint", "!late", "!weight is", "!- c ")
	})
	if _, err := ann.Why(t.Context(), v1alpha1.ObjectRef{Kind: "Namespace", Name: "default"}, false); !apierrors.IsForbidden(err) {
		t.Errorf("explaining what the caller may not get gives %v", err)
	}
}

func TestWhyExplainsFederatedObjectsAndWorks(t *testing.T) {
	t.Parallel()
	f := testbed.Shared(t)
	f.Hub.Apply(fedNamespace(fedOn("a", "b")), fedObject("Deployment", "cart", fedOn("a", "c"), fedWorkload("cart", "cart:1"),
		`overrides: [{clusterName: a, clusterOverrides: [{path: /spec/replicas, value: 6}]}]`))
	fedRun(f.A, "cart", 6)
	whySays(t, f.Hub, []string{"fdeploy/cart"},
		"a clusters yes is listed; its count of 6 is from its overrides; overrides: spec.overrides", "b clusters no is not listed", "c FederatedNamespace no")
	f.Hub.Apply(fedPreference("cart", `totalReplicas: 8, rebalance: true, clusters: {a: {weight: 1}, b: {weight: 1, maxReplicas: 2}}`))
	whySays(t, f.Hub, []string{"fdeploy/cart"}, "a weight yes gets 6 of 8 replicas", "b maxReplicas yes gets 2 of 8 replicas")

	f.Hub.Apply(workOf("w", workItems(configMap("flags", "colour: blue"))))
	defer f.Hub.In("a").Delete("manifestwork/" + f.Namespace + "-w")
	whySays(t, f.Hub, []string{"-n", "a", fmt.Sprintf("manifestwork/%s-w", f.Namespace)}, "a metadata.namespace yes", "b, c metadata.namespace no")
}
