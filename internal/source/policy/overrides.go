package policy

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	api "atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/override"
	"atoll.dev/atoll/internal/queue"
)

var overrideKinds = []object.Resource{
	{Group: api.GroupVersion.Group, Version: api.GroupVersion.Version, Kind: "OverridePolicy", Plural: "overridepolicies"},
	{Group: api.GroupVersion.Group, Version: api.GroupVersion.Version, Kind: "ClusterOverridePolicy", Plural: "clusteroverridepolicies"},
}

// overrideIndex follows the override policies, and wakes the templates that they bear on.
type overrideIndex struct {
	source  *Source
	watches map[string]*mirror.Mirror // by plural
	// The matcher is guarded by source.mu.
	*overrideMatcher
}

func newOverrideIndex(s *Source) *overrideIndex {
	return &overrideIndex{source: s, watches: map[string]*mirror.Mirror{}, overrideMatcher: newOverrideMatcher()}
}

// watch returns once both kinds are listed.
func (x *overrideIndex) watch(ctx context.Context) error {
	for _, resource := range overrideKinds {
		m := &mirror.Mirror{Client: x.source.hub, Resource: resource, Changed: x.changed, Sight: func(error) {}}
		x.watches[resource.Plural] = m
		x.source.running.Go(func() { m.Run(ctx) })
	}
	return wait.PollUntilContextCancel(ctx, 5*time.Millisecond, true, func(context.Context) (bool, error) {
		return !slices.ContainsFunc(overrideKinds, func(r object.Resource) bool { return x.watches[r.Plural].Err() != nil }), nil
	})
}

// mirrors returns the watches by plural, once watch has been called.
func (x *overrideIndex) mirrors() map[string]*mirror.Mirror { return x.watches }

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
	if before != nil && after != nil && before.UID == after.UID && before.Generation == after.Generation {
		return
	}
	var name overrideName
	var next *overridePolicy
	if after == nil {
		name = overrideName{before.Namespace, before.Name}
	} else {
		var decoded struct {
			Spec api.OverrideSpec `json:"spec"`
		}
		if err := json.Unmarshal(after.JSON, &decoded); err != nil {
			klog.ErrorS(err, "Cannot read an override policy", "policy", klog.KRef(after.Namespace, after.Name))
			return
		}
		name = overrideName{after.Namespace, after.Name}
		next = newOverridePolicy(name, &decoded.Spec)
	}

	s := x.source
	s.mu.Lock()
	defer s.mu.Unlock()
	last := x.set(name, next)
	if s.templates.empty() {
		// The first listing comes before any template, and should not scan for dependents.
		return
	}
	terms := append(x.reach(last), x.reach(next)...)
	if last == nil || next == nil {
		terms = append(terms, x.dependents(name)...)
	}
	s.options.Wake(queue.Backlog, slices.Collect(s.templates.find(terms...))...)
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

// dependents returns the terms of the templates whose policies list an override in dependentOverrides.
func (x *overrideIndex) dependents(name overrideName) []term {
	var terms []term
	for id, p := range x.source.matcher.byID {
		if p.Namespace == name.namespace && slices.Contains(p.spec.DependentOverrides, name.name) {
			terms = append(terms, claimTerm(id))
		}
	}
	return terms
}
