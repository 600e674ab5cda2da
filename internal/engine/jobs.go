package engine

import (
	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/schedule"
)

// anyFinished pins the placement: a finished copy that left the ledger could be made again.
func (s *situation) anyFinished() bool {
	for _, c := range s.last.Ledger.All() {
		if c.Final != nil && s.last.Source.UID == s.intent.Source.UID {
			return true
		}
	}
	return false
}

// sharesAreFixed reports whether choosing clusters again would split work that is already given out.
// Work that one cluster has whole can still move whole.
func (s *situation) sharesAreFixed() bool {
	workload, clusters := &s.intent.Workload, len(s.last.Targets)
	return workload.Fixed && !workload.Indivisible && (clusters > 1 || clusters == 1 && s.last.Replicas != workload.Replicas) &&
		schedule.Divides(&s.intent.Rules.Placement) && schedule.Divides(&s.last.Rules.Placement)
}

// rescale gives a new count to the clusters that a pinned workload has.
func (s *situation) rescale(next *binding.Record) {
	replicas := s.intent.Workload.Replicas
	if replicas == next.Replicas || len(next.Targets) == 0 {
		return
	}
	next.Replicas = replicas
	shares := schedule.Webster(replicas, next.Targets, "")
	for i := range next.Targets {
		// A cluster with no replica would never do its part.
		if next.Targets[i].Replicas = max(shares[i].Replicas, min(replicas, 1)); !schedule.Divides(&next.Rules.Placement) {
			next.Targets[i].Replicas = replicas
		}
	}
}
