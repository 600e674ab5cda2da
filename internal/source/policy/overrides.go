package policy

import (
	"cmp"
	"slices"

	"k8s.io/klog/v2"

	api "atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/override"
	"atoll.dev/atoll/internal/source/custody"
)

// overrideIndex follows the override policies, and wakes the templates that they bear on.
type overrideIndex struct {
	source *Source
	// The matcher is guarded by source.mu.
	*overrideMatcher
}

func newOverrideIndex(s *Source) *overrideIndex {
	return &overrideIndex{source: s, overrideMatcher: newOverrideMatcher()}
}

// setFor returns the policies that may apply to a template.
func (x *overrideIndex) setFor(t subject) override.Set {
	x.source.mu.RLock()
	defer x.source.mu.RUnlock()
	return x.match(t)
}

// missing returns those of a propagation policy's dependentOverrides that do not exist.
func (x *overrideIndex) missing(claim binding.Claim, names []string) []string {
	x.source.mu.RLock()
	defer x.source.mu.RUnlock()
	var absent []string
	for _, name := range names {
		if x.byName[overrideName{claim.Namespace, name}] == nil {
			absent = append(absent, name)
		}
	}
	return absent
}

func (x *overrideIndex) changed(before, after *object.Object) {
	if sameSpec(before, after) {
		return
	}
	o := cmp.Or(after, before)
	name := overrideName{o.Namespace, o.Name}
	var next *overridePolicy
	if after != nil {
		spec, err := custody.Spec[api.OverrideSpec](after)
		if err != nil {
			klog.ErrorS(err, "Cannot read an override policy", "policy", klog.KRef(after.Namespace, after.Name))
			return
		}
		next = newOverridePolicy(name, spec)
	}
	s := x.source
	s.mu.Lock()
	defer s.mu.Unlock()
	last := x.set(name, next)
	terms := append(x.reach(last), x.reach(next)...)
	if last == nil || next == nil {
		for p := range s.matcher.awaiting.find(overrideTerms(name.namespace, name.name)...) {
			terms = append(terms, claimTerm(p.ID))
		}
	}
	s.wakeUnder(terms...)
}

// reach returns terms of which every template whose set can hold a policy has one.
func (x *overrideIndex) reach(p *overridePolicy) []term {
	if p == nil {
		return nil
	}
	var terms []term
	if p.selectsAll {
		for gk := range x.source.kinds {
			terms = append(terms, termOf(gk, p.namespace, "", ""))
		}
	}
	for _, s := range p.selectors {
		if slices.ContainsFunc(s.keys, x.mayBeEdited) {
			terms = append(terms, termOf(s.gvk.GroupKind(), p.namespace, "", ""))
		} else {
			terms = append(terms, x.source.templates.narrowest(s.terms)...)
		}
	}
	return terms
}
