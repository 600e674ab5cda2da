package policy

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	api "atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
)

// Select implements engine.Templates. A kind that is not watched may only have failed to be discovered.
func (s *Source) Select(owner object.Key, dependency kind.Dependency) (keys []object.Key, complete bool) {
	gk := schema.GroupKind{Group: dependency.Group, Kind: dependency.Kind}
	inSight := func() bool {
		k := s.kindOf(object.Key{Group: gk.Group, Kind: gk.Kind})
		return !api.Matchable(gk) || k != nil && k.mirror.Err() == nil
	}
	// Before the look, so that sight which comes just after it wakes the owner.
	s.mu.Lock()
	s.watch(owner, sightTerm(gk))
	s.mu.Unlock()
	complete = inSight()

	alternatives := selectorTerms(gk, dependency.Namespace, "", dependency.Selector)
	s.mu.Lock()
	terms := s.templates.narrowest(alternatives)
	s.watch(owner, terms...)
	candidates := slices.Collect(s.templates.find(terms...))
	s.mu.Unlock()
	keys = slices.DeleteFunc(candidates, func(key object.Key) bool {
		o := s.lookup(key)
		return o == nil || key.GroupKind() != gk || key.Namespace != dependency.Namespace || !dependency.Selector.Matches(labels.Set(o.Labels))
	})
	return keys, complete && inSight()
}

// watch has a template woken whenever an object with one of the terms changes. It needs the source's lock.
func (s *Source) watch(owner object.Key, terms ...term) {
	n := s.notes.Find(owner)
	for i, t := range terms {
		if n != nil && !slices.Contains(n.watching, t) {
			n.watching = append(n.watching, t)
			s.dependents.add(owner, terms[i:i+1])
		}
	}
}

// unwatch undoes watch. Each decision watches again what it needs.
func (s *Source) unwatch(owner object.Key, n *notes) {
	if len(n.watching) > 0 {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.dependents.remove(owner, n.watching)
		n.watching = nil
	}
}

// follow is like lookup, and has a template woken whenever the object changes.
func (s *Source) follow(owner, key object.Key) *object.Object {
	s.mu.Lock()
	s.watch(owner, termOf(key.GroupKind(), key.Namespace, byName, key.Name), sightTerm(key.GroupKind()))
	s.mu.Unlock()
	return s.lookup(key)
}

// lookup returns an object on the hub as it was last seen, or nil.
func (s *Source) lookup(key object.Key) *object.Object {
	k := s.kindOf(key)
	if k == nil {
		return nil
	}
	o, _ := k.mirror.Get(key.Namespace, key.Name)
	return o
}
