package workset

import (
	"context"
	"maps"
	"reflect"
	"slices"

	workv1alpha1 "open-cluster-management.io/api/work/v1alpha1"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/phrase"
	"atoll.dev/atoll/internal/placement/choice"
	"atoll.dev/atoll/internal/schedule"
)

// layout is where a set's objects belong. It is never changed.
type layout struct {
	lanes []lane
	// laneOf has the lane of each chosen cluster.
	laneOf map[string]int
	// kept are the clusters, in order, that are not chosen only because something is absent. Their copies stay as they are.
	kept []string
	// failover says that every cluster which is dropped now has a taint, so that the removal guard has no say.
	failover bool
}

// lane is one of a set's placementRefs.
type lane struct {
	ref workv1alpha1.LocalPlacementReference
	// groups are the Placement's, less the clusters of earlier lanes, and clusters has what is left.
	groups   []choice.Group
	clusters []string
	// reason and trouble are set if the Placement is missing or chooses nothing.
	reason, trouble string
}

func (s *Source) layOut(ctx context.Context, namespace string, refs []workv1alpha1.LocalPlacementReference, last *binding.Record) (*layout, error) {
	decisions := make([]*choice.Decision, len(refs))
	for i, ref := range refs {
		var err error
		if decisions[i], err = s.decider.Decision(ctx, namespace, ref.Name); err != nil {
			return nil, err
		}
	}
	l := newLayout(refs, decisions)
	if last != nil {
		l.leave(decisions, last, func(cluster string) bool { return s.decider.Member(cluster) != nil })
	}
	return l, nil
}

// newLayout takes a decision for each ref, which is nil if the Placement is missing.
func newLayout(refs []workv1alpha1.LocalPlacementReference, decisions []*choice.Decision) *layout {
	l := &layout{lanes: make([]lane, len(refs)), laneOf: map[string]int{}}
	for i, decision := range decisions {
		lane := &l.lanes[i]
		switch lane.ref = refs[i]; {
		case decision == nil:
			lane.reason, lane.trouble = workv1alpha1.ReasonPlacementDecisionNotFound, "there is no Placement "+lane.ref.Name+" in the namespace; create it, or take it out of placementRefs"
			continue
		case len(decision.Chosen) == 0:
			lane.reason, lane.trouble = workv1alpha1.ReasonPlacementDecisionEmpty, "Placement "+lane.ref.Name+" chooses no cluster: "+decision.Message
		}
		for _, group := range decision.Groups {
			group.Clusters = slices.DeleteFunc(slices.Clone(group.Clusters), l.has)
			for _, cluster := range group.Clusters {
				l.laneOf[cluster] = i
			}
			lane.groups, lane.clusters = append(lane.groups, group), append(lane.clusters, group.Clusters...)
		}
	}
	return l
}

// leave settles the clusters that were targets and are not chosen. The record does not say which
// Placement each came from, so while any is in trouble they are all kept.
func (l *layout) leave(decisions []*choice.Decision, last *binding.Record, stays func(cluster string) bool) {
	tainted, dropped := 0, 0
	for _, target := range last.Targets {
		switch cluster := target.Name; {
		case l.has(cluster), !stays(cluster):
		case l.troubled() != nil, slices.ContainsFunc(decisions, func(d *choice.Decision) bool { return d.Keeps(cluster) }):
			l.kept = append(l.kept, cluster)
		default:
			dropped++
			if slices.ContainsFunc(decisions, func(d *choice.Decision) bool { return d.Why(cluster).Field == choice.FieldTolerations }) {
				tainted++
			}
		}
	}
	l.failover = dropped > 0 && tainted == dropped
	for _, c := range last.Copies() {
		// Passing the guard by would let go of what it holds already.
		l.failover = l.failover && c.Deselected == nil
	}
}

func (l *layout) has(cluster string) bool {
	_, chosen := l.laneOf[cluster]
	return chosen
}

func (l *layout) keeps(cluster string) bool {
	_, kept := slices.BinarySearch(l.kept, cluster)
	return kept
}

// troubled returns the first lane that is in trouble, or nil.
func (l *layout) troubled() *lane {
	if i := slices.IndexFunc(l.lanes, func(lane lane) bool { return lane.trouble != "" }); i >= 0 {
		return &l.lanes[i]
	}
	return nil
}

func (l *layout) equal(other *layout) bool { return reflect.DeepEqual(l, other) }

// whyKept reads on from the name of a kept cluster.
func (l *layout) whyKept() string {
	if lane := l.troubled(); lane != nil {
		return "is no longer chosen, but " + atoll.Stays + " as it is, because " + lane.trouble
	}
	return "is no longer chosen, but " + atoll.Stays + " as it is, because its cluster set or that set's binding is missing; restore it, or name the other sets in clusterSets"
}

func (l *layout) pin(namespace string) *engine.Pin {
	var placements []string
	for _, lane := range l.lanes {
		placements = append(placements, namespace+"/"+lane.ref.Name)
	}
	pin := &engine.Pin{Bound: "the choice of Placement " + phrase.List(placements), Deletion: l.failover}
	for _, cluster := range slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(l.kept), maps.Keys(l.laneOf)))) {
		pin.Targets = append(pin.Targets, schedule.Target{Name: cluster})
	}
	if len(l.laneOf) == 0 {
		pin.Reason, pin.Message = l.troubled().reason, l.troubled().trouble
		return pin
	}
	for _, cluster := range l.kept {
		pin.Missed = append(pin.Missed, engine.Note{Cluster: cluster, Text: l.whyKept()})
	}
	return pin
}
