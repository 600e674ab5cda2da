package engine

import (
	"slices"

	"atoll.dev/atoll/internal/render"
	"atoll.dev/atoll/internal/schedule"
)

// Pin is a placement that a source has worked out itself. Neither taints nor health change it.
type Pin struct {
	// Targets are in order of name. Those that are not joined are left out.
	Targets []schedule.Target
	// Fit, if it has a Reason, leaves the last decision standing in place of Targets.
	Fit
	// Bound names what else decides the placement, such as a FederatedNamespace, for when the removal guard must say why it changed.
	Bound string
	// Deletion says that the clusters were lost by the deletion of that, which the guard does not hold.
	Deletion bool
}

func (s *situation) pin(d *decision) {
	next, pin := d.record, s.intent.Pin
	if d.Fit = pin.Fit; pin.Reason == "" {
		next.Targets, next.Replicas = pin.Targets, s.intent.Workload.Replicas
	}
	next.Targets = s.staying(next.Targets)
	next.Runs, next.Outdated, next.Rebalancing = s.intent.runs(), false, false
	s.sitOutDrain(d, "its source names this cluster")
}

func (s *situation) staying(targets []schedule.Target) []schedule.Target {
	return slices.DeleteFunc(slices.Clone(targets), func(t schedule.Target) bool { return !s.fleet.stays(t.Name) })
}

func (i *Intent) runs() bool {
	return i.Workload.Is || i.Workload.Pods != nil || slices.ContainsFunc(i.Manifests, func(m *render.Manifest) bool { return m.Rules.RunsPods() })
}
