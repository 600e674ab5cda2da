package engine

import (
	"slices"
	"time"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/schedule"
)

// deselect marks the copies that this decision drops because of labels or a selector, and
// takes in what the removal guard has ruled on earlier marks.
func (s *situation) deselect(d *decision, evictions map[string]eviction) {
	next := d.record
	for _, c := range next.Ledger.All() {
		_, targeted := s.last.Target(c.Cluster)
		_, evicted := evictions[c.Cluster]
		switch {
		case !s.guarded, c.Watched, next.Wants(c.Cluster), next.Deleted, evicted, s.emptied(c.Cluster):
			c.Deselected = binding.Deselection{}
		case targeted:
			c.Deselected = s.deselection(d, c.Cluster)
		default:
			c.Deselected = s.rulings.apply(c.Deselected)
		}
	}
}

// emptied reports whether someone has asked outright for a cluster to lose its copy.
func (s *situation) emptied(cluster string) bool {
	return !s.fleet.stays(cluster) || s.fleet.peers[cluster].draining() || s.intent.Pin != nil && s.intent.Pin.Deletion
}

// deselection names the change for which a cluster was dropped. It is zero if that was neither
// labels nor a selector, but the likes of scaling or rebalancing.
func (s *situation) deselection(d *decision, cluster string) binding.Deselection {
	next, pin := d.record, s.intent.Pin
	mark := binding.Deselection{Since: s.now.UTC().Truncate(time.Millisecond)}
	switch {
	case s.fleet.peers[cluster].relabelled.After(s.looked):
		mark.Cause = "the labels of cluster " + cluster + " changed"
	case pin != nil && next.Rules.Divided && next.Replicas < s.last.Replicas:
		return binding.Deselection{}
	case pin != nil && pin.Bound != "" && !s.edited:
		mark.Cause, mark.Tenant = pin.Bound+" changed", next.Source.Namespace
	case pin != nil:
		mark.Cause, mark.Tenant = "the placement of "+next.Source.Key().String()+" changed", next.Source.Namespace
	case next.Rules.Claim.ID != "" && (s.last.Outdated || s.last.Rules.Everywhere || schedule.Differs(s.last.Rules.Placement, next.Rules.Placement, s.last.Affinity)):
		mark.Cause, mark.Tenant = "the placement of "+next.Rules.Claim.String()+" changed", next.Rules.Claim.Namespace
	case slices.ContainsFunc(d.verdicts, func(v schedule.Verdict) bool { return v.Cluster == cluster && slices.Contains(bySelector, v.Rule) }):
		// This process may not have seen the labels as they were.
		mark.Cause = "the labels of cluster " + cluster + " changed"
	case s.fleet.relabelled.After(s.looked):
		mark.Cause = "the labels of another cluster changed"
	default:
		return binding.Deselection{}
	}
	return mark
}

var bySelector = []schedule.Rule{
	schedule.Exclude, schedule.LabelSelector, schedule.FieldSelector, schedule.ClusterNames, schedule.OtherAffinity, schedule.NoWeight,
}

// rulings give the mark that each earlier one is to become. The zero mark lets a copy go. A map
// that a pass may hold is never changed.
type rulings map[binding.Deselection]binding.Deselection

func (r rulings) apply(mark binding.Deselection) binding.Deselection {
	if ruled, found := r[mark]; found {
		return ruled
	}
	return mark
}
