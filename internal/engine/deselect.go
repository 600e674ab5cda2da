package engine

import (
	"slices"
	"time"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/schedule"
)

// choose asks the scheduler. While the guard keeps copies it first starts from the choice that they were
// part of, since a steady scheduler would not go back to them when the change is undone.
func (s *situation) choose(request schedule.Request) schedule.Decision {
	if undo := s.last.Undo; undo != nil {
		back := request
		// A division that passes for settled would be kept whether or not its clusters match.
		back.Changed = true
		if result := schedule.Decide(back, s.fleet.clusters, *undo); result.Fit && s.regains(result.Targets) {
			return result
		}
	}
	return schedule.Decide(request, s.fleet.clusters, schedule.Last{Targets: s.last.Targets, Affinity: s.last.Affinity})
}

// regains reports whether any of the targets has a copy that the guard keeps.
func (s *situation) regains(targets []schedule.Target) bool {
	chosen := binding.Decision{Targets: targets}
	for _, c := range s.last.Copies() {
		if _, targeted := chosen.Target(c.Cluster); targeted && c.Deselected != nil {
			return true
		}
	}
	return false
}

// deselect marks the copies that this decision drops because of labels or a selector, and
// takes in what the removal guard has ruled on earlier marks.
func (s *situation) deselect(d *decision, evictions map[string]eviction) {
	next, marked := d.record, false
	// What only an undone change had added goes unasked, or the undoing would be held in its turn.
	undone := next.Undo != nil && slices.EqualFunc(next.Targets, next.Undo.Targets, func(a, b schedule.Target) bool { return a.Name == b.Name })
	for _, c := range next.Ledger.All() {
		_, targeted := s.last.Target(c.Cluster)
		_, evicted := evictions[c.Cluster]
		switch {
		case !s.guarded, c.Watched, next.Wants(c.Cluster), next.Deleted, s.emptied(c.Cluster), targeted && (evicted || undone):
			c.Deselected = nil
		case targeted:
			c.Deselected = s.deselection(d, c.Cluster)
		default:
			c.Deselected = s.rulings.apply(c.Deselected)
		}
		if c.Deselected != nil {
			// It has been replaced already, so an outage of its cluster is no reason for it to go.
			marked, c.Evicted = true, nil
		}
	}
	if !marked {
		next.Undo = nil
	} else if next.Undo == nil {
		next.Undo = &schedule.Last{Targets: s.last.Targets, Affinity: s.last.Affinity}
	}
}

// emptied reports whether someone has asked outright for a cluster to lose its copy.
func (s *situation) emptied(cluster string) bool {
	return !s.fleet.stays(cluster) || s.fleet.peers[cluster].draining() || s.intent.Pin != nil && s.intent.Pin.Deletion
}

// deselection names the change for which a cluster was dropped. It is nil if that was neither
// labels nor a selector, but the likes of scaling or rebalancing.
func (s *situation) deselection(d *decision, cluster string) *binding.Deselection {
	next, pin := d.record, s.intent.Pin
	mark := &binding.Deselection{Since: s.now.UTC().Truncate(time.Millisecond)}
	switch {
	case s.fleet.peers[cluster].relabelled.After(s.looked):
		mark.Cause = "the labels of cluster " + cluster + " changed"
	case pin != nil && next.Rules.Divided && next.Replicas < s.last.Replicas:
		return nil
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
		return nil
	}
	return mark
}

var bySelector = []schedule.Rule{
	schedule.Exclude, schedule.LabelSelector, schedule.FieldSelector, schedule.ClusterNames, schedule.OtherAffinity, schedule.NoWeight,
}

// rulings give the mark that each earlier one is to become, or nil to let its copies go. A map
// that a pass may hold is never changed.
type rulings map[binding.Deselection]*binding.Deselection

// apply takes nil for no mark.
func (r rulings) apply(mark *binding.Deselection) *binding.Deselection {
	if mark == nil {
		return nil
	}
	if ruled, found := r[*mark]; found {
		return ruled
	}
	return mark
}
