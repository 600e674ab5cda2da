package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"atoll.dev/atoll/internal/testbed"
)

// Ways to divide by room.
const (
	byRoom = `replicaDivisionPreference: Weighted, weightPreference: {dynamicWeight: AvailableReplicas}`
	packed = `replicaDivisionPreference: Aggregated`
)

// What a replica asks for.
const (
	oneCPU = `requests: {cpu: 1}`
	oneGPU = `limits: {nvidia.com/gpu: 1}`
)

var whyUnplaced = testbed.Condition("Scheduled", "reason")

// roomyFleet has a member for each offer, with one node that makes it.
func roomyFleet(t *testing.T, offers ...string) *testbed.Fleet {
	t.Helper()
	f := testbed.Private(t, len(offers))
	for i, m := range []*testbed.Member{f.A, f.B, f.C}[:len(offers)] {
		vacant(t, m)
		addNode(m, "n1", offers[i])
	}
	for i := range offers {
		f.Hub.Await("cluster/"+"abc"[i:i+1], allocatable+"pods", 110)
	}
	return f
}

// roomPolicy divides what selector picks over all the members, with more of the spec.
func roomPolicy(name, selector, division string, more ...string) string {
	return fmt.Sprintf(`{apiVersion: policy.karmada.io/v1alpha1, kind: PropagationPolicy, metadata: {name: %s},
  spec: {resourceSelectors: [%s], placement: {replicaScheduling: {replicaSchedulingType: Divided, %s}}, %s}}`, name, selector, division, strings.Join(more, ", "))
}

func hungryDeployment(name string, replicas int, resources string) string {
	return strings.Replace(deployment(name, "app", replicas), "image:", "resources: {"+resources+"}, image:", 1)
}

// awaitRoomShares waits until a Deployment is divided over, say, "a b" as "3 1".
func awaitRoomShares(hub *testbed.Hub, name, clusters, replicas string) {
	hub.Await("rb/"+name+"-deployment", placedOn, clusters, "spec.clusters[*].replicas", replicas)
}

func TestDynamicWeightsFollowRealRoom(t *testing.T) {
	t.Parallel()
	f := roomyFleet(t, "cpu: 20", "cpu: 14", "cpu: 6")
	addNode(f.C, "cordoned", "cpu: 100")
	f.C.Patch("node/cordoned", `{spec: {unschedulable: true}}`)
	f.A.Create(podOn("n1", "bound", "other", 2))
	f.B.Create(podOn("", "pending", "other", 2), podOn("", "hopeless", "other", 50))
	f.Hub.Await("cluster/a", allocated+"cpu", 2)
	f.Hub.Await("cluster/b", allocating+"cpu", 52)
	f.Hub.Await("cluster/c", "status.nodeSummary.totalNum", 2, allocatable+"cpu", 6)

	change := []string{roomPolicy("room", deployments, byRoom), hungryDeployment("cart", 36, oneCPU)}
	// A plan counts the room that its own workloads take, and reserves none.
	planSays(t, f.Hub, []string{"-f", planFile(t, f.Hub, append(change, hungryDeployment("till", 1, oneCPU))...)}, 1,
		"create on a (replicas 0 -> 18)", "create on b (replicas 0 -> 12)", "create on c (replicas 0 -> 6)", "room for 0 of 1 replica")
	f.Hub.Apply(change...)
	awaitRoomShares(f.Hub, "cart", "a b c", "18 12 6")
	f.B.Await("deployment/cart", "spec.replicas", 12)
}

func TestAGPUWorkloadGoesOnlyWhereGPUsAre(t *testing.T) {
	t.Parallel()
	f := roomyFleet(t, "cpu: 64", "cpu: 8, nvidia.com/gpu: 4")
	f.Hub.Apply(roomPolicy("room", deployments, byRoom), hungryDeployment("train", 3, oneGPU))
	awaitRoomShares(f.Hub, "train", "b", "3")
	f.B.Await("deployment/train", "spec.replicas", 3)
	testbed.Now(t, f.A.Lacks("deployment/train"))
}

func TestWhatFitsNowhereSaysSoAndWaitsForANode(t *testing.T) {
	t.Parallel()
	f := roomyFleet(t, "cpu: 3", "cpu: 3")
	addNode(f.A, "n2", "cpu: 3")
	f.Hub.Await("cluster/a", allocatable+"cpu", 6)
	f.Hub.Apply(roomPolicy("room", deployments, byRoom), hungryDeployment("big", 1, `requests: {cpu: 4}`))
	f.Hub.Await("rb/big-deployment", whyUnplaced, "Unschedulable", placedOn, "")
	f.Hub.Await("deployment/big", testbed.Condition("Propagated", "status"), "False")

	addNode(f.B, "n2", "cpu: 4")
	f.B.Await("deployment/big", "spec.replicas", 1)
	f.Hub.Await("rb/big-deployment", whyUnplaced, "Success", placedOn, "b")
}

func TestWorkloadsAppliedAtOnceDoNotOvercommit(t *testing.T) {
	t.Parallel()
	f := roomyFleet(t, "cpu: 6", "cpu: 4")
	// The policy comes last, so that all are decided together. No Pod is ever made.
	for i := range 7 {
		f.Hub.Apply(hungryDeployment(fmt.Sprint("w", i), 2, oneCPU))
	}
	f.Hub.Apply(roomPolicy("room", deployments, packed))
	holds := func(m *testbed.Member, want int) testbed.Check {
		return func() error {
			sum := 0
			for _, d := range m.List("deployments") {
				n, _ := strconv.Atoi(d.Field("spec.replicas"))
				sum += n
			}
			if sum != want {
				return fmt.Errorf("a member with %d CPUs has %d replicas", want, sum)
			}
			return nil
		}
	}
	testbed.Eventually(t, holds(f.A, 6), holds(f.B, 4))
	testbed.Consistently(t, holds(f.A, 6), holds(f.B, 4))

	f.Hub.Restart()
	testbed.Consistently(t, holds(f.A, 6), holds(f.B, 4))

	// What a deleted workload had reserved goes to one that waits.
	gone := f.B.List("deployments")[0].GetName()
	f.Hub.Delete("deployment/" + gone)
	testbed.Eventually(t, f.B.Lacks("deployment/"+gone), holds(f.A, 6), holds(f.B, 4))
}

func TestAggregatedPacksIntoFewClusters(t *testing.T) {
	t.Parallel()
	f := roomyFleet(t, "cpu: 10", "cpu: 8", "cpu: 6")
	f.Hub.Apply(roomPolicy("room", deployments, packed), hungryDeployment("wide", 12, oneCPU))
	awaitRoomShares(f.Hub, "wide", "a b", "7 5")
	f.Hub.Apply(hungryDeployment("narrow", 5, oneCPU))
	awaitRoomShares(f.Hub, "narrow", "c", "5")
}

func TestReplicasThatStayUnschedulableMove(t *testing.T) {
	t.Parallel()
	f := roomyFleet(t, "cpu: 8", "cpu: 8")
	f.Hub.Apply(roomPolicy("room", deployments, byRoom), hungryDeployment("cart", 6, oneCPU))
	awaitRoomShares(f.Hub, "cart", "a b", "3 3")
	f.A.Create(podOn("n1", "cart-0", "cart", 1), podOn("", "cart-1", "cart", 1), podOn("", "cart-2", "cart", 1), podOn("", "stranger", "other", 1))
	reportReady(f.A, "cart", 1)
	reportReady(f.B, "cart", 3)
	stuckFor := func(pod string, d time.Duration) {
		f.A.PatchStatus("pod/"+pod, fmt.Sprintf(`{conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, lastTransitionTime: %q}]}`,
			time.Now().Add(-d).UTC().Format(time.RFC3339)))
	}
	stuckFor("stranger", time.Hour)
	stuckFor("cart-1", 0)
	testbed.Consistently(t, f.B.Has("deployment/cart", "spec.replicas", 3))

	// The hub has to come back for this one by itself.
	stuckFor("cart-2", 5*time.Minute-4*time.Second)
	awaitRoomShares(f.Hub, "cart", "a b", "2 4")
	f.B.Await("deployment/cart", "spec.replicas", 4)
	// Its Pod is there until the move ends, and must not be counted a second time.
	testbed.Consistently(t, f.B.Has("deployment/cart", "spec.replicas", 4), f.A.Has("deployment/cart", "spec.replicas", 3))

	reportReady(f.B, "cart", 4)
	f.A.Await("deployment/cart", "spec.replicas", 2)
}

func TestNewRoomGoesToTheHigherPriority(t *testing.T) {
	t.Parallel()
	f := roomyFleet(t, "cpu: 1")
	// The winner is neither the first nor the last, by age or by name.
	for i, priority := range []int{1, 1000, 10} {
		name := fmt.Sprint("w", i)
		f.Hub.Apply(fmt.Sprintf(`{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: %s}, value: %d}`, name, priority),
			roomPolicy(name, `{apiVersion: apps/v1, kind: Deployment, name: `+name+`}`, byRoom,
				`schedulePriority: {priorityClassSource: KubePriorityClass, priorityClassName: `+name+`}`),
			hungryDeployment(name, 2, `requests: {cpu: 2}`))
		f.Hub.Await("rb/"+name+"-deployment", whyUnplaced, "Unschedulable")
	}
	addNode(f.A, "n2", "cpu: 4")
	f.A.Await("deployment/w1", "spec.replicas", 2)
	testbed.Consistently(t, f.A.Lacks("deployment/w0"), f.A.Lacks("deployment/w2"))

	addNode(f.A, "n3", "cpu: 4")
	f.A.Await("deployment/w2", "spec.replicas", 2)
	testbed.Now(t, f.A.Lacks("deployment/w0"))
}
