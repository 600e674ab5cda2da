package policy

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
)

// Select implements engine.Source.
func (s *Source) Select(owner object.Key, dependency kind.Dependency) (keys []object.Key, complete bool) {
	gk := schema.GroupKind{Group: dependency.Group, Kind: dependency.Kind}
	inSight := func() bool {
		k := s.kindOf(object.Key{Group: gk.Group, Kind: gk.Kind})
		return k == nil || k.mirror.Err() == nil
	}
	complete = inSight()
	alternatives := selectorTerms(gk, dependency.Namespace, "", dependency.Selector)
	s.mu.Lock()
	terms := s.templates.narrowest(alternatives)
	s.watch(owner, append(terms, sightTerm(gk))...)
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
