package policy

import (
	"cmp"
	"maps"
	"slices"

	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
	"atoll.dev/atoll/internal/source/custody"
)

// templateChanged needs the source's lock. A template that is not in sight yet is woken with all its kind.
func (s *Source) templateChanged(resource object.Resource, before, after *object.Object, inSight bool) {
	o := cmp.Or(after, before)
	key := resource.Key(o.Namespace, o.Name)
	was, is := filedUnder(key, before), filedUnder(key, after)
	if before == nil || after == nil || !maps.Equal(before.Labels, after.Labels) {
		s.templates.remove(key, was)
		s.templates.add(key, is)
		if id := claimOf(before); id != "" && s.templates.count(claimTerm(id)) == 0 {
			s.queueRetirement(s.matcher.byID[id])
		}
	}
	if inSight {
		s.options.Wake(custody.PriorityOf(before, after), key)
	}
	s.wakeDependents(append(was, is...)...)
	if key.GroupKind() == kind.CRD {
		s.interpreters.crdChanged(before, after)
	}
}

// filedUnder returns the terms of one state of a template, or none for nil.
func filedUnder(key object.Key, o *object.Object) []term {
	if o == nil {
		return nil
	}
	terms := templateTerms(key, o.Labels)
	if id := claimOf(o); id != "" {
		terms = append(terms, claimTerm(id))
	}
	return terms
}

// claimOf returns the id of the policy whose claim a template bears, or "".
func claimOf(o *object.Object) string {
	if o == nil {
		return ""
	}
	return marksOf(o).claim.ID
}

// wakeUnder wakes the templates that have any of the terms. It needs the source's lock.
func (s *Source) wakeUnder(terms ...term) {
	if keys := slices.Collect(s.templates.find(terms...)); len(keys) > 0 {
		s.options.Wake(queue.Backlog, keys...)
	}
}

// wakeDependents is like wakeUnder, for the templates that watch any of the terms.
func (s *Source) wakeDependents(terms ...term) {
	if keys := slices.Collect(s.dependents.find(terms...)); len(keys) > 0 {
		s.options.Wake(queue.Routine, keys...)
	}
}
