package engine

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/object"
)

// removals are so many objects that leave for one mark.
type removals struct {
	binding.Deselection
	objects int
}

// eachRemoval calls do for every copy that the guard keeps, with its mark as last ruled on. A dependency
// counts with the first of the copies that would take it along. It needs the engine's lock.
func (e *Engine) eachRemoval(do func(source object.Key, cluster string, r removals)) {
	seen := sets.Set[slot]{}
	for _, source := range slices.SortedFunc(maps.Keys(e.guard.marked), object.Key.Compare) {
		it := e.items[source]
		for _, c := range it.record.Copies() {
			mark := it.rulings.apply(c.Deselected)
			if mark == nil {
				continue
			}
			r := removals{*mark, 1}
			for _, need := range c.Needs {
				if at := (slot{need, c.Cluster}); !seen.Has(at) {
					if seen.Insert(at); e.follows(at) {
						r.objects++
					}
				}
			}
			do(source, c.Cluster, r)
		}
	}
}

// follows reports whether a dependency is on a cluster only for workloads that are no longer wanted there.
func (e *Engine) follows(at slot) bool {
	it := e.items[at.object]
	if it == nil || it.record == nil {
		return false
	}
	if c := it.record.Ledger.Find(at.object, at.cluster); c == nil || !c.Attached || c.Keep {
		return false
	}
	for user, use := range e.uses[at.object] {
		if e.items[user].record.Wants(at.cluster) && slices.Contains(use.Clusters, at.cluster) {
			return false
		}
	}
	return true
}

// excess returns the tenants whose pending removals are to be held, each with the batch that it is
// held in. A tenant that reaches the threshold alone is a batch of its own, and counts against nobody else.
func excess(threshold int, pending, earlier []removals) map[string]string {
	if len(pending) == 0 {
		return nil
	}
	first := slices.MinFunc(pending, func(a, b removals) int { return a.Since.Compare(b.Since) }).Since
	totals := map[string]int{}
	for _, r := range slices.Concat(pending, earlier) {
		if first.Sub(r.Since) <= guardWindow {
			totals[r.Tenant] += r.objects
		}
	}
	alone, rest := sets.Set[string]{}, 0
	for tenant, objects := range totals {
		if tenant != "" && objects >= threshold {
			alone.Insert(tenant)
		} else {
			rest += objects
		}
	}
	batches := map[string]string{}
	for _, r := range pending {
		if alone.Has(r.Tenant) {
			batches[r.Tenant] = r.Tenant
		} else if rest >= threshold {
			batches[r.Tenant] = ""
		}
	}
	return batches
}
