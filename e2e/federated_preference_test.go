package e2e

import (
	"fmt"
	"testing"

	"atoll.dev/atoll/internal/testbed"
)

const fedShares = "status.clusters[*].replicas"

var fedScheduled = testbed.Condition("Scheduled", "reason")

func fedPreference(name, spec string) string {
	return fmt.Sprintf(`{apiVersion: scheduling.kubefed.io/v1alpha1, kind: ReplicaSchedulingPreference, metadata: {name: %s},
  spec: {targetKind: FederatedDeployment, %s}}`, name, spec)
}

// fedRun waits for a bare member's copy to be sent a number of replicas, and has them all ready.
func fedRun(m *testbed.Member, name string, replicas int) {
	m.Await("deployment/"+name, "spec.replicas", replicas)
	reportReady(m, name, replicas)
}

func TestFederatedRetainedReplicasBeatAPreference(t *testing.T) {
	t.Parallel()
	f := testbed.Shared(t)
	even := `, clusters: {a: {weight: 1}, b: {weight: 1}}`
	f.Hub.Apply(fedNamespace(fedEverywhere), fedPreference("cart", `totalReplicas: 6`+even))
	f.Hub.Await("rsp/cart", fedScheduled, "TargetNotFound")
	f.Hub.Apply(fedObject("Deployment", "cart", fedOn("a", "b"), fedWorkload("cart", "cart:1"), `retainReplicas: true`))
	fedRun(f.A, "cart", 3)
	fedRun(f.B, "cart", 3)

	f.A.Patch("deployment/cart", `{spec: {replicas: 9}}`)
	f.Hub.Apply(fedPreference("cart", `totalReplicas: 8`+even))
	f.Hub.Await("rsp/cart", fedShares, "4 4 0")
	f.Hub.Apply(fedObject("Deployment", "cart", fedOn("a", "b"), fedWorkload("cart", "cart:2"), `retainReplicas: true`))
	f.A.Await("deployment/cart", image, "cart:2")
	testbed.Now(t, f.A.Has("deployment/cart", "spec.replicas", 9))
}

func TestFederatedPreferenceDividesWithoutTouchingTheSpec(t *testing.T) {
	t.Parallel()
	f := testbed.Shared(t)
	cart := func(placement, image string) string {
		return fedObject("Deployment", "cart", placement, fedWorkload("cart", image), `overrides: [{clusterName: a, clusterOverrides: [{path: /spec/replicas, value: 6}]}]`)
	}
	f.Hub.Apply(fedNamespace(fedOn("a", "b")), cart(fedOn("a"), "cart:1"))
	fedRun(f.A, "cart", 6)
	f.Hub.Await("rb/cart-federateddeployment", "status.aggregatedStatus[*].health", "Healthy")

	// What runs stays, and the namespace keeps c from getting replicas that would be lost.
	f.Hub.Apply(fedPreference("cart", `totalReplicas: 8`))
	f.Hub.Await("rsp/cart", fedScheduled, "Scheduled", fedShares, "6 2")
	fedRun(f.B, "cart", 2)
	testbed.Now(t, f.Hub.Has("fdeploy/cart", "metadata.generation", 1), f.Hub.Has("rb/cart-federateddeployment", "spec.clusters[*].replicas", "6 2"))

	// A rebalance grows before it shrinks.
	f.Hub.Apply(fedPreference("cart", `totalReplicas: 8, rebalance: true`))
	f.B.Await("deployment/cart", "spec.replicas", 4)
	testbed.Now(t, f.A.Has("deployment/cart", "spec.replicas", 6))
	fedRun(f.B, "cart", 4)
	fedRun(f.A, "cart", 4)

	f.Hub.Apply(fedPreference("cart", `totalReplicas: 8, intersectWithClusterSelector: true`))
	f.Hub.Await("rsp/cart", fedScheduled, "NoClusterFit", fedShares, "4 4")
	f.Hub.Apply(fedPreference("cart", `totalReplicas: 8, clusters: {typo: {weight: 1}}`))
	f.Hub.Await("rsp/cart", testbed.Condition("Scheduled", "message"), testbed.Containing("names no joined cluster"), fedShares, "4 4")
	f.Hub.Apply(fedPreference("cart", `totalReplicas: 9, clusters: {"*": {weight: 1, maxReplicas: 4}}`))
	f.Hub.Await("rsp/cart", fedScheduled, "ReplicasLeftOver", fedShares, "4 4")

	// Its deletion reverts nothing, until the placement is edited.
	f.Hub.Delete("rsp/cart")
	f.Hub.Await("fdeploy/cart", fedMessage, testbed.Containing("deleted preference"))
	f.Hub.Apply(cart(fedOn("a"), "cart:2"))
	f.B.Await("deployment/cart", image, "cart:2", "spec.replicas", 4)
	f.Hub.Apply(cart(fedOn("a", "b"), "cart:2"))
	testbed.Eventually(t, f.A.Has("deployment/cart", "spec.replicas", 6), f.B.Has("deployment/cart", "spec.replicas", 1))
}

func TestFederatedPreferenceKeepsTheSharesThatItAdopts(t *testing.T) {
	t.Parallel()
	f := testbed.Shared(t)
	f.Hub.Apply(fedNamespace(fedOn("a", "b")), fedPreference("cart", `totalReplicas: 6`))
	f.Hub.Await("rsp/cart", fedScheduled, "TargetNotFound")
	f.Hub.Apply(fedObject("Deployment", "cart, annotations: {work.karmada.io/conflict-resolution: overwrite}", fedOn("a", "b"), fedWorkload("cart", "cart:1"),
		`overrides: [{clusterName: a, clusterOverrides: [{path: /spec/replicas, value: 5}]}, {clusterName: b, clusterOverrides: [{path: /spec/replicas, value: 1}]}]`))
	f.Hub.Await("fdeploy/cart", fedPropagated, "True")
	testbed.Now(t, f.Hub.Has("rsp/cart", fedShares, "5 1"), f.A.Has("deployment/cart", "spec.replicas", 5))
}
