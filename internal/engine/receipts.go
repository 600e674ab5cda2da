package engine

import (
	"iter"
	"slices"

	"atoll.dev/atoll/internal/deliver"
)

// A receipt lists its source's other copies on a member (see kind.Rules). It is delivered like them, but it is
// the hub's own: no user asked for it or is shown it, no revision holds it, and it goes last.

// Asked yields the copies that a user asked for, which are all but the receipts.
func (o *Outcome) Asked() iter.Seq[*Copy] {
	return func(yield func(*Copy) bool) {
		for i := range o.Copies {
			if c := &o.Copies[i]; !c.Want.Rules.Receipt && !yield(c) {
				return
			}
		}
	}
}

// asReceipt frees a want from the user's executor, and never leaves behind what is of no use without the hub.
func asReceipt(want *deliver.Want) {
	if want.Executor = ""; want.Action == deliver.Release {
		want.Action = deliver.Delete
	}
}

// listedClusters returns those where a receipt has other copies to list, and so cannot leave yet. It is nil unless a receipt is leaving.
func listedClusters(copies []Copy) map[string]bool {
	if !slices.ContainsFunc(copies, func(c Copy) bool { return c.Want.Rules.Receipt && c.Want.Action.Removes() }) {
		return nil
	}
	listed := map[string]bool{}
	for i := range copies {
		if c := &copies[i]; !c.Want.Rules.Receipt {
			listed[c.Cluster] = true
		}
	}
	return listed
}

// hasReceipt reports whether any copy is one, and so may have been waiting for those that have left.
func (o *Outcome) hasReceipt() bool {
	return slices.ContainsFunc(o.Copies, func(c Copy) bool { return c.Want.Rules.Receipt })
}
