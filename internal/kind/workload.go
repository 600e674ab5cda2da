package kind

import (
	"math"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"atoll.dev/atoll/api/karmada/binding"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/schedule"
)

// Workload is what scheduling needs to know of an object.
type Workload struct {
	// Is means that the object has a number of replicas, even if that is 0.
	Is bool
	// Indivisible means that the number cannot be rewritten.
	Indivisible bool
	Replicas    int32
	// Requirements is nil if a replica asks nothing of a node.
	Requirements *binding.ReplicaRequirements
	Components   []binding.Component
	// Pods selects the object's Pods on a member, or is nil.
	Pods labels.Selector
	// Fixed means that shares cannot move once they are given out, as those of a Job's completions cannot.
	Fixed bool
	// Claims means that the Pods use volume claims, so that they would start empty elsewhere.
	Claims bool
}

// Workload reads an object's replicas and their needs.
func (r *Rules) Workload(tree object.Tree) (w Workload, err error) {
	pod := r.podSpec(tree)
	w.Claims = pod != nil && (len(object.At[[]any](tree, "spec", "volumeClaimTemplates")) > 0 || len(namesAt(pod, claimPath)) > 0)
	if r.workload != nil {
		r.workload(tree, &w)
	}
	if w.Is && pod != nil {
		if w.Requirements, err = PodRequirements(pod, object.At[string](tree, "metadata", "namespace")); err != nil {
			return Workload{}, err
		}
	}
	return r.scriptedWorkload(tree, w)
}

// Revise makes a divided object into one cluster's share of it.
func (r *Rules) Revise(tree object.Tree, cluster string, shares []schedule.Target) error {
	switch {
	case r.scripts.Revise != nil:
		return r.scripts.Revise(tree, shareOf(cluster, shares))
	case r.revise != nil:
		r.revise(tree, cluster, shares)
	case r.count != nil:
		object.Set(tree, int64(shareOf(cluster, shares)), r.count...)
	}
	return nil
}

func shareOf(cluster string, shares []schedule.Target) int32 {
	if i := slices.IndexFunc(shares, func(t schedule.Target) bool { return t.Name == cluster }); i >= 0 {
		return shares[i].Replicas
	}
	return 0
}

// RunsPods reports whether the kind is one that makes Pods, or is one.
func (r *Rules) RunsPods() bool { return r.pod != nil }

// PodSpecPath returns where a kind that RunsPods keeps their spec. Callers must not change it.
func (r *Rules) PodSpecPath() []string { return r.pod }

func (r *Rules) podSpec(tree object.Tree) object.Tree {
	if pod := object.At[object.Tree](tree, r.pod...); r.pod != nil && pod["containers"] != nil {
		return pod
	}
	return nil
}

// countAt returns the count at path, and whether there is one.
func countAt(tree object.Tree, path ...string) (int32, bool) {
	n, ok := object.At[any](tree, path...).(int64)
	return asCount(n), ok
}

func asCount(n int64) int32 { return int32(min(max(n, 0), math.MaxInt32)) }

// countOr1 returns a count that members default to 1.
func countOr1(tree object.Tree, path ...string) int32 {
	if n, ok := countAt(tree, path...); ok {
		return n
	}
	return 1
}

func scaledWorkload(tree object.Tree, w *Workload) {
	w.Is, w.Replicas, w.Pods = true, countOr1(tree, specReplicas...), selectorOf(tree)
}

// selectorOf returns an object's spec.selector, or nil unless that picks particular Pods.
func selectorOf(tree object.Tree) labels.Selector {
	var written metav1.LabelSelector
	if runtime.DefaultUnstructuredConverter.FromUnstructured(object.At[object.Tree](tree, "spec", "selector"), &written) != nil {
		return nil
	}
	selector, err := metav1.LabelSelectorAsSelector(&written)
	if err != nil || selector.Empty() {
		return nil
	}
	return selector
}
