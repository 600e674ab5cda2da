package policy

import (
	"cmp"
	"slices"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	api "atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/override"
)

// mostMisses bounds the policies that are offered as the closest.
const mostMisses = 100

// Explain implements engine.Explainer.
func (s *Source) Explain(key object.Key, _ *engine.Outcome) engine.Grounds {
	if !api.Matchable(key.GroupKind()) {
		return engine.Grounds{Summary: "stays on the hub, since no policy can match its kind"}
	}
	o := s.lookup(key)
	if o == nil {
		return engine.Grounds{Summary: "has yet to be looked at"}
	}
	if why := s.whyStays(key, o.Labels, o.Annotations); why != "" {
		return engine.Grounds{Summary: "matches no policy, because " + why}
	}

	t, holder := s.kindOf(key).subject(key, "", o.Labels), marksOf(o).claim.ID
	chosen, everywhere := s.claim(key, "", o.Labels, o.Annotations, holder)
	switch {
	case chosen != nil:
		return engine.Grounds{Summary: "is claimed by " + chosen.policy.String(), Policies: s.reading(func(m *matcher) []engine.PolicyReason { return m.contest(t, chosen) })}
	case everywhere:
		return engine.Grounds{Summary: "goes to every cluster, as a Namespace needs no policy"}
	}
	return engine.Grounds{Summary: "is not claimed: no policy matches", Policies: s.reading(func(m *matcher) []engine.PolicyReason { return m.closest(t) })}
}

func (s *Source) reading(read func(*matcher) []engine.PolicyReason) func() []engine.PolicyReason {
	return func() []engine.PolicyReason {
		s.mu.RLock()
		defer s.mu.RUnlock()
		return read(s.matcher)
	}
}

func (s *selector) reason(outcome, field, detail string) engine.PolicyReason {
	return engine.PolicyReason{Outcome: outcome, Reason: engine.Reason{Field: field, Detail: detail, From: policyRef(s.policy.Namespace, s.policy.Name)}}
}

// contest gives the winner's reason, and then that of each other policy that matches, the best first.
func (m *matcher) contest(t subject, winner *selector) []engine.PolicyReason {
	by := []string{override.ByKind: "kind", override.ByLabels: "labels", override.ByName: "name"}[winner.precision()]
	reasons := []engine.PolicyReason{winner.reason(v1alpha1.PolicyClaims, "resourceSelectors", "selects it by "+by)}
	listed := map[string]bool{winner.policy.ID: true}
	for _, s := range slices.SortedFunc(m.matching(t), (*selector).compare) {
		if listed[s.policy.ID] {
			continue
		}
		listed[s.policy.ID] = true
		switch order, by := winner.rank(s); {
		case order < 0:
			reasons = append(reasons, s.reason(v1alpha1.PolicyLost, by.field, by.lost))
		default:
			reasons = append(reasons, s.reason(v1alpha1.PolicyLost, "preemption", "ranks higher, but came later and does not preempt the claim"))
		}
	}
	return reasons
}

// miss is a selector that does not match.
type miss struct {
	*selector
	failed []*condition
	// distance sums the weights of those, and likeness is how far the selector's name is the template's.
	distance, likeness int
}

// closest returns the policies that come nearest to matching, each with the field that its nearest selector fails on.
func (m *matcher) closest(t subject) (reasons []engine.PolicyReason) {
	var misses []miss
	for _, p := range m.byID {
		var own []miss
		for _, s := range p.selectors {
			// Another tenant's policy is of interest only if its place is all that is wrong with it.
			if miss := s.measure(t); len(miss.failed) == 1 || len(miss.failed) > 1 && (p.Namespace == "" || p.Namespace == t.Namespace) {
				own = append(own, miss)
			}
		}
		if len(own) > 0 && !p.deleting() {
			misses = append(misses, slices.MinFunc(own, miss.compare))
		}
	}
	slices.SortFunc(misses, miss.compare)
	for _, miss := range misses[:min(len(misses), mostMisses)] {
		first := miss.failed[0]
		field, detail := first.field, "selects "+first.asks(miss.selector)
		if first.field == "namespace" && miss.policy.Namespace != "" {
			field, detail = "metadata.namespace", "sees only its own namespace"
		}
		reasons = append(reasons, miss.reason(v1alpha1.PolicyMissed, field, detail))
	}
	return reasons
}

func (s *selector) measure(t subject) miss {
	m := miss{selector: s}
	for i := range conditions {
		if c := &conditions[i]; !c.holds(s, t) {
			m.failed, m.distance = append(m.failed, c), m.distance+c.weight
		}
	}
	for m.likeness < min(len(s.Name), len(t.Name)) && s.Name[m.likeness] == t.Name[m.likeness] {
		m.likeness++
	}
	return m
}

func (m miss) compare(other miss) int {
	return cmp.Or(cmp.Compare(m.distance, other.distance), cmp.Compare(other.likeness, m.likeness), m.selector.compare(other.selector))
}
