package workset

import (
	"cmp"
	"slices"

	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/phrase"
	"atoll.dev/atoll/internal/placement"
	"atoll.dev/atoll/internal/placement/choice"
)

// Explain implements engine.Explainer.
func (s *Source) Explain(key object.Key, outcome *engine.Outcome) engine.Grounds {
	set, _ := s.sets.Get(key.Namespace, key.Name)
	if set == nil {
		return engine.Grounds{Summary: "is not on the hub"}
	}
	spec, _ := specOf(set) // The hub encoded it, so it decodes.
	var names []string
	var decisions []*choice.Decision
	for _, ref := range spec.PlacementRefs {
		names, decisions = append(names, ref.Name), append(decisions, s.decider.Last(key.Namespace, ref.Name))
	}
	l := newLayout(spec.PlacementRefs, decisions)
	return engine.Grounds{Summary: "goes to the clusters chosen by Placement " + phrase.List(names), Cluster: func(cluster string) engine.Reason {
		if outcome != nil && outcome.Record.Rules.Suspended(cluster) {
			return engine.Reason{Field: "placementRefs", Detail: l.whyKept()}
		}
		i, chosen := l.laneOf[cluster]
		if !chosen {
			i = closest(decisions, cluster)
		}
		if decisions[i] == nil {
			return engine.Reason{Field: "placementRefs", Detail: "is not chosen, because " + l.lanes[i].trouble}
		}
		verdict := decisions[i].Why(cluster)
		return engine.Reason{
			Field: verdict.Field, Detail: verdict.Detail + " (Placement " + names[i] + ")",
			From: object.Ref{Resource: placement.Placements, Namespace: key.Namespace, Name: names[i]},
		}
	}}
}

// closest returns the place of the first decision that came nearest to choosing a cluster.
func closest(decisions []*choice.Decision, cluster string) int {
	nearness := func(d *choice.Decision) int {
		if d == nil {
			return -1
		}
		return slices.Index([]string{choice.FieldSets, choice.FieldPredicates, choice.FieldTolerations, choice.FieldNumber}, d.Why(cluster).Field)
	}
	return slices.Index(decisions, slices.MaxFunc(decisions, func(a, b *choice.Decision) int { return cmp.Compare(nearness(a), nearness(b)) }))
}
