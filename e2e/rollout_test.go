package e2e

import (
	"fmt"
	"strings"
	"testing"

	"atoll.dev/atoll/internal/testbed"
)

// rolloutPolicy stages what selector picks.
func rolloutPolicy(selector string, stages ...string) string {
	return fmt.Sprintf(`{apiVersion: atoll.dev/v1alpha1, kind: RolloutPolicy, metadata: {name: staged}, spec: {resourceSelectors: [%s], stages: [%s]}}`,
		selector, strings.Join(stages, ", "))
}

// rolloutStage has the clusters of the given names, and more fields.
func rolloutStage(name, clusters string, more ...string) string {
	return fmt.Sprintf(`{name: %s, clusterSelector: {matchExpressions: [{key: name, operator: In, values: [%s]}]}, %s}`, name, clusters, strings.Join(more, ", "))
}

func rolloutAt(hub *testbed.API, name, phase, stage string) testbed.Object {
	return hub.Await("rollouts.atoll.dev/"+name, "status.phase", phase, "status.stage", stage)
}

// neverSent checks that no write to the members has mentioned a text.
func neverSent(text string, members ...*testbed.Member) testbed.Check {
	return func() error {
		for _, m := range members {
			for _, write := range m.Writes() {
				if strings.Contains(write.Body, text) {
					return fmt.Errorf("%q was sent in %s", text, write)
				}
			}
		}
		return nil
	}
}

// The steps share one fleet whose members run Pods.
func TestRolloutOnASandboxFleet(t *testing.T) {
	t.Parallel()
	f := testbed.PrivateFull(t, 3)
	const cart, rollout, replicas = "deployment/cart", "cart-deployment", "spec.replicas"
	hub, progressing := f.Hub, testbed.Condition("Progressing", "reason")
	setImage := func(to string) {
		hub.Patch(cart, `{spec: {template: {spec: {containers: [{name: app, image: "`+to+`"}]}}}}`)
	}
	runs := func(want string, members ...*testbed.Member) (checks []testbed.Check) {
		for _, m := range members {
			checks = append(checks, m.Has(cart, image, want))
		}
		return checks
	}
	hub.Patch("cluster/c", `{spec: {taints: [{key: spare, effect: NoSchedule}]}}`)
	hub.Apply(`{apiVersion: policy.karmada.io/v1alpha1, kind: PropagationPolicy, metadata: {name: cart}, spec: {resourceSelectors: [`+deployments+`],
  placement: {spreadConstraints: [{spreadByField: cluster, minGroups: 2, maxGroups: 2}]}}}`, deployment("cart", "cart:1", 1))
	hub.Await(cart, "status.readyReplicas", 2)
	hub.Apply(rolloutPolicy(deployments, rolloutStage("canary", "a", "deadline: 2s"), rolloutStage("prod", "b, c", "requireApproval: true", "concurrency: 1")))
	good := rolloutAt(hub.API, rollout, "Complete", "").Field("status.revision")

	t.Log("a bad image halts in the first stage, and the user's object says so")
	setImage("never-ready")
	if _, err := hub.TryAtoll("rollout", "status", cart, "--wait"); err == nil || !strings.Contains(err.Error(), "halted in stage canary") {
		t.Fatalf("waiting for the rollout ended with %v", err)
	}
	hub.Await(cart, progressing, "ProgressDeadlineExceeded", testbed.Condition("Propagated", "message"), testbed.Containing("atoll rollout undo"))
	testbed.Now(t, f.A.Has(cart, image, "never-ready"))
	if work := hub.In("karmada-es-b").List("works.work.karmada.io"); !strings.Contains(fmt.Sprint(work), "cart:1") || strings.Contains(fmt.Sprint(work), "never-ready") {
		t.Errorf("the Works of b do not show what it is held at: %v", work)
	}

	t.Log("meanwhile drift is repaired, and scaling and failover get the good revision")
	f.B.Patch(cart, `{spec: {template: {spec: {containers: [{name: app, image: drifted}]}}}}`)
	hub.Patch(cart, `{spec: {replicas: 2}}`)
	testbed.Eventually(t, f.B.Has(cart, image, "cart:1", replicas, 2), f.A.Has(cart, replicas, 2))
	hub.Patch("cluster/c", `{spec: {taints: null}}`)
	hub.Patch("cluster/b", `{spec: {taints: [{key: broken, effect: NoExecute}]}}`)
	f.C.Await(cart, image, "cart:1", "status.readyReplicas", 2)
	hub.Patch("cluster/b", `{spec: {taints: null}}`)
	hub.Apply(propagation("cart", deployments, "a, b, c"))
	hub.Await("rollouts.atoll.dev/"+rollout, "status.total", 3)
	rolloutAt(hub.API, rollout, "Halted", "canary")

	t.Log("undo takes the canary back, and leaves the user's object alone")
	generation := hub.Get(cart).GetGeneration()
	if said := hub.Atoll("rollout", "undo", cart); !strings.Contains(said, good) {
		t.Errorf("undo does not name the revision %s: %s", good, said)
	}
	testbed.Eventually(t, f.A.Has(cart, image, "cart:1"), hub.Has(cart, image, "never-ready", "metadata.generation", generation),
		hub.Has("rollouts.atoll.dev/"+rollout, "status.phase", "Undone", "status.stages[0].clusters[0].revision", good))

	t.Log("a fix waits for approval, which is for the revision that was seen")
	hub.Apply(rolloutPolicy(deployments, rolloutStage("canary", "a"), rolloutStage("prod", "b, c", "requireApproval: true", "concurrency: 1")))
	setImage("cart:2")
	seen := rolloutAt(hub.API, rollout, "AwaitingApproval", "prod").Field("status.revision")
	setImage("cart:3")
	f.A.Await(cart, image, "cart:3")
	rolloutAt(hub.API, rollout, "AwaitingApproval", "prod")
	if out, err := hub.TryAtoll("approve", cart, "--revision", seen); err == nil {
		t.Fatalf("an earlier revision was approved: %s", out)
	}
	if d := hub.Await(cart, progressing, "ReplicaSetUpdated"); d.Field("status.observedGeneration") == fmt.Sprint(d.GetGeneration()) {
		t.Errorf("a generation that two clusters lack counts as observed:\n%s", d)
	}
	testbed.Now(t, runs("cart:1", f.B, f.C)...)

	t.Log("a cluster that is out of reach holds no turn, and halts its stage at the deadline")
	hub.Apply(rolloutPolicy(deployments, rolloutStage("canary", "a"), rolloutStage("prod", "b, c", "requireApproval: true", "concurrency: 1", "deadline: 2s", "healthGate: Applied")))
	f.B.Link.Cut()
	hub.Await("rollouts.atoll.dev/"+rollout, "status.stages[1].clusters[0].message", "cannot be reached")
	hub.Atoll("approve", cart)
	rolloutAt(hub.API, rollout, "Halted", "prod")
	testbed.Eventually(t, runs("cart:3", f.C)...)
	f.B.Link.Heal()
	hub.Await("rollouts.atoll.dev/"+rollout, "status.stages[1].clusters[0].message", "")
	testbed.Now(t, runs("cart:1", f.B)...)
	hub.Atoll("rollout", "resume", cart)
	hub.Atoll("rollout", "status", cart, "--wait")
	hub.Await(cart, progressing, "NewReplicaSetAvailable", "status.updatedReplicas", 6)
	testbed.Now(t, append(runs("cart:3", f.A, f.B, f.C), neverSent("never-ready", f.B, f.C), neverSent("cart:2", f.B, f.C))...)
}
