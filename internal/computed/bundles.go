package computed

import (
	"maps"
	"slices"

	workv1 "open-cluster-management.io/api/work/v1"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/kind"
)

// isBundle reports whether a source is a ManifestWork. Its content is for those who may read it,
// so it has no Works, and its binding says only how far it has come.
func isBundle(r *binding.Record) bool {
	return r.Source.Group == workv1.GroupName
}

// perCluster returns an outcome with one copy for each cluster, as bindings and Works have it.
func perCluster(o *engine.Outcome) *engine.Outcome {
	if len(o.Record.Ledger) <= 1 && !isBundle(o.Record) {
		return o
	}
	chosen := map[string]*engine.Copy{}
	for c := range o.Asked() {
		if last := chosen[c.Cluster]; last == nil || concern(c) > concern(last) {
			chosen[c.Cluster] = c
		}
	}
	summary := *o
	summary.Copies = nil
	if isBundle(o.Record) {
		// Nothing shows the manifests or the ledger, and the journal would keep every version of them.
		record := *o.Record
		record.Ledger = nil
		summary.Record, summary.Intent = &record, &engine.Intent{Generation: o.Intent.Generation}
	}
	for _, cluster := range slices.Sorted(maps.Keys(chosen)) {
		c := *chosen[cluster]
		if isBundle(o.Record) {
			c = withoutContent(&c)
		}
		summary.Copies = append(summary.Copies, c)
	}
	return &summary
}

// concern orders copies by how much a reader needs to hear of them.
func concern(c *engine.Copy) int {
	switch {
	case c.Phase == deliver.Stuck:
		return 3
	case !c.Current():
		return 2
	case !c.Seen.Healthy:
		return 1
	}
	return 0
}

func withoutContent(c *engine.Copy) engine.Copy {
	bare := engine.Copy{
		Cluster: c.Cluster, Entry: c.Entry, Away: c.Away, Behind: c.Behind, Remark: c.Remark, Want: deliver.Want{Action: deliver.Apply},
		Report: deliver.Report{Phase: c.Phase, Present: c.Present, Seen: kind.Observation{Healthy: c.Seen.Healthy}},
	}
	if c.Want.Action.Removes() {
		bare.Want.Action = c.Want.Action
	}
	if c.Reason == deliver.Paused {
		bare.Reason = c.Reason
	}
	if deliberate(c.Want.Hold) {
		bare.Want.Hold = c.Want.Hold
	}
	if c.Phase == deliver.Stuck {
		bare.Message = "the ManifestWork's status says what is stuck"
	}
	return bare
}
