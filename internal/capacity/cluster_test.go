package capacity

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"atoll.dev/atoll/api/karmada/cluster"
)

func TestNewsAndSight(t *testing.T) {
	var told bool
	c := New(func() { told = true })
	n1, cpu := NewNode(node("n1", "cpu=4")), replica("cpu=1")
	for _, step := range []struct {
		what string
		do   func()
		news bool
		want listing
	}{
		{"a list of nodes", func() { c.ReplaceNodes([]Node{n1}) }, true, awaited},
		{"Pods that are hidden", c.LosePods, true, lost},
		{"Pods that stay hidden", c.LosePods, false, lost},
		{"a list of Pods", func() { c.ReplacePods(nil) }, true, listed},
		{"a node's heartbeat", func() { c.SetNode(NewNode(node("n1", "cpu=4", `metadata: {resourceVersion: "2"}`))) }, false, listed},
		{"a new node", func() { c.SetNode(NewNode(node("n2", "cpu=4"))) }, true, listed},
		{"a cordon", func() { c.SetNode(NewNode(node("n2", "cpu=4", cordoned))) }, false, listed},
		{"a new Pod", func() { c.SetPod(NewPod(pod("p", "", "cpu=1"))) }, false, listed},
		{"its new annotation", func() { c.SetPod(NewPod(pod("p", "", "cpu=1", `metadata: {annotations: {a: b}}`))) }, false, listed},
		{"its turning out unschedulable", func() { c.SetPod(NewPod(unschedulable(pod("p", "", "cpu=1"), time.Unix(1, 0)))) }, true, listed},
		{"its end", func() { c.DeletePod(NewPod(pod("p", "", ""))) }, true, listed},
		{"a reservation", func() { c.Reserve(owner("a"), cpu, 2) }, false, listed},
		{"the same again", func() { c.Reserve(owner("a"), cpu, 2) }, false, listed},
		{"a larger one", func() { c.Reserve(owner("a"), cpu, 3) }, false, listed},
		{"a smaller one", func() { c.Reserve(owner("a"), cpu, 1) }, true, listed},
		{"the removal of none", func() { c.Reserve(owner("b"), cpu, 0) }, false, listed},
		{"nodes that are hidden", c.LoseNodes, true, lost},
		{"a new connection", c.Reset, true, awaited},
	} {
		told = false
		step.do()
		got := [...]bool{told, c.sight() == listed, c.Awaited(), c.Free(nil) > 0}
		if want := [...]bool{step.news, step.want == listed, step.want == awaited, step.want == listed}; got != want {
			t.Errorf("after %s: news, sight, Awaited and room are %v, want %v", step.what, got, want)
		}
	}
}

func TestUnschedulable(t *testing.T) {
	const cart = `metadata: {labels: {app: cart}}`
	at := func(minute int64) time.Time { return time.Unix(60*minute, 0) }
	c := known(nil, pods{
		unschedulable(pod("old", "", "", cart), at(1)),
		unschedulable(pod("older", "", "", cart), at(0)),
		unschedulable(pod("new", "", "", cart), at(7)),
		unschedulable(pod("newer", "", "", cart), at(9)),
		unschedulable(pod("unlabelled", "", ""), at(1)),
		unschedulable(pod("elsewhere", "", "", cart, `metadata: {namespace: other}`), at(1)),
		unschedulable(pod("leaving", "", "", cart, `metadata: {deletionTimestamp: "2020-01-01T00:00:00Z"}`), at(1)),
		pod("untried", "", "", cart),
		pod("erred", "", "", cart, `status: {conditions: [{type: PodScheduled, status: "False", reason: SchedulerError}]}`),
	})
	check := func(selector labels.Selector, since time.Time, want int32, wantNext time.Time) {
		t.Helper()
		if n, next := c.Unschedulable("shop", selector, since); n != want || !next.Equal(wantNext) {
			t.Errorf("got %d and %v, want %d and %v", n, next, want, wantNext)
		}
	}
	carts := labels.SelectorFromSet(labels.Set{"app": "cart"})
	check(carts, at(5), 2, at(7))
	check(carts, at(10), 4, time.Time{})
	check(nil, at(10), 0, time.Time{})
	c.SetPod(NewPod(pod("old", "n1", "", cart)))
	c.DeletePod(NewPod(pod("new", "", "")))
	check(carts, at(5), 1, at(9))
	c.LosePods()
	check(carts, at(5), 0, time.Time{})
}

func TestSummary(t *testing.T) {
	c := known(
		nodes{node("n1", "cpu=4 memory=8Gi nvidia.com/gpu=2"), node("n2", "cpu=500m", dedicated), node("n3", "cpu=8", notReady), node("n4", "cpu=8", cordoned)},
		pods{pod("a", "n1", "cpu=1 memory=1Gi"), pod("b", "n4", "cpu=250m"), pod("c", "", "cpu=20"), pod("d", "", "cpu=20")})
	c.Reserve(owner("a"), replica("cpu=1"), 2)
	gotNodes, got := c.Summary()
	want := &cluster.ResourceSummary{
		Allocatable: resources("cpu=4500m memory=8Gi nvidia.com/gpu=2 pods=220"),
		Allocated:   resources("cpu=1250m memory=1Gi pods=2"),
		Allocating:  resources("cpu=40 pods=2"),
	}
	if diff := cmp.Diff(want, got) + cmp.Diff(&cluster.NodeSummary{TotalNum: 4, ReadyNum: 3}, gotNodes); diff != "" {
		t.Error(diff)
	}
	if memory := got.Allocatable.Memory().String(); memory != "8Gi" {
		t.Errorf("memory reads %s", memory)
	}

	for i := range 1000 {
		c.SetPod(NewPod(pod(strconv.Itoa(i), "", fmt.Sprintf("memory=100E a.example/r%d=1", i))))
	}
	if _, got = c.Summary(); len(got.Allocating) != maxSummarised || got.Allocating.Memory().Value() != maxTotal {
		t.Errorf("absurd Pods add up to %v", got.Allocating)
	}
}

func TestMemoryDoesNotDependOnTheSizeOfObjects(t *testing.T) {
	const count, padding = 2000, 10 << 10
	before, c := heap(), known(nil, nil)
	for i := range count {
		name := strconv.Itoa(i)
		n, bound, waiting := node(name, "cpu=4"), pod(name, name, "cpu=1"), unschedulable(pod("w"+name, "", "cpu=9"), time.Now())
		pad := name + strings.Repeat("x", padding)
		n.Annotations, bound.Labels, waiting.Spec.Containers[0].Env = map[string]string{"pad": pad}, map[string]string{"pad": pad}, []corev1.EnvVar{{Value: pad}}
		c.SetNode(NewNode(n))
		c.SetPod(NewPod(bound))
		c.SetPod(NewPod(waiting))
	}
	if free, each := c.Free(replica("cpu=1")), (heap()-before)/count; free != 3*count || each > padding/5 {
		t.Errorf("there is room for %d, and a node and two Pods take %d bytes", free, each)
	}
	runtime.KeepAlive(c)
}

func heap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
