package policy

import (
	"hash/maphash"
	"iter"
	"maps"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	api "atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/object"
)

// A term is one fact that a template has and a selector can ask for: its kind, with
// perhaps its namespace, and perhaps its name or one label. A selector can match only
// templates with which it shares a term, so either is found from the other without a scan.
// Terms are hashes; a collision merely adds a candidate.
type term uint64

var seed = maphash.MakeSeed()

func termOf(kind schema.GroupKind, namespace, key, value string) term {
	return term(maphash.Comparable(seed, [5]string{kind.Group, kind.Kind, namespace, key, value}))
}

// Pseudo-labels, which no real label key can equal.
const (
	byName  = " name"
	byClaim = " claim"
)

func kindTerm(kind schema.GroupKind) term { return termOf(kind, "", "", "") }

func claimTerm(id string) term { return termOf(schema.GroupKind{}, "", byClaim, id) }

func templateTerms(key object.Key, labels map[string]string) []term {
	kind := key.GroupKind()
	var terms []term
	for _, namespace := range slices.Compact([]string{"", key.Namespace}) {
		terms = append(terms, termOf(kind, namespace, "", ""), termOf(kind, namespace, byName, key.Name))
		for label, value := range labels {
			terms = append(terms, termOf(kind, namespace, label, value))
		}
	}
	return terms
}

// selectorTerms returns, for each condition of a selector, terms of which a match must have one.
// The narrowest of these alternatives is the one to file the selector under.
func selectorTerms(kind schema.GroupKind, s *api.ResourceSelector) [][]term {
	if s.Name != "" {
		return [][]term{{termOf(kind, s.Namespace, byName, s.Name)}}
	}
	var alternatives [][]term
	if s.LabelSelector != nil {
		for _, label := range slices.Sorted(maps.Keys(s.LabelSelector.MatchLabels)) {
			alternatives = append(alternatives, []term{termOf(kind, s.Namespace, label, s.LabelSelector.MatchLabels[label])})
		}
		for _, expression := range s.LabelSelector.MatchExpressions {
			if expression.Operator == metav1.LabelSelectorOpIn {
				var terms []term
				for _, value := range expression.Values {
					terms = append(terms, termOf(kind, s.Namespace, expression.Key, value))
				}
				alternatives = append(alternatives, terms)
			}
		}
	}
	if alternatives == nil {
		return [][]term{{termOf(kind, s.Namespace, "", "")}}
	}
	return alternatives
}

// index finds things by their terms. Its zero value is empty.
type index[T comparable] struct {
	byTerm map[term]sets.Set[T]
	// fetch is set in a fork, which copies what is filed under a term only when it comes to it.
	fetch func(term) sets.Set[T]
}

// fork returns an index for one goroutine, which starts as this one is. lock covers this one.
func (x *index[T]) fork(lock sync.Locker) index[T] {
	return index[T]{byTerm: map[term]sets.Set[T]{}, fetch: func(t term) sets.Set[T] {
		lock.Lock()
		defer lock.Unlock()
		return x.byTerm[t].Clone()
	}}
}

func (x *index[T]) clone() index[T] {
	clone := index[T]{byTerm: make(map[term]sets.Set[T], len(x.byTerm))}
	for t, things := range x.byTerm {
		clone.byTerm[t] = maps.Clone(things)
	}
	return clone
}

func (x *index[T]) empty() bool { return len(x.byTerm) == 0 && x.fetch == nil }

func (x *index[T]) under(t term) sets.Set[T] {
	if x.fetch != nil && x.byTerm[t] == nil {
		x.byTerm[t] = x.fetch(t)
	}
	return x.byTerm[t]
}

func (x *index[T]) add(thing T, terms []term) {
	if x.byTerm == nil {
		x.byTerm = map[term]sets.Set[T]{}
	}
	for _, t := range terms {
		if x.under(t) == nil {
			x.byTerm[t] = sets.Set[T]{}
		}
		x.byTerm[t].Insert(thing)
	}
}

func (x *index[T]) remove(thing T, terms []term) {
	for _, t := range terms {
		if x.under(t).Delete(thing).Len() == 0 && x.fetch == nil {
			delete(x.byTerm, t)
		}
	}
}

// find yields each thing once for each of the terms that it has.
func (x *index[T]) find(terms ...term) iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, t := range terms {
			for thing := range x.under(t) {
				if !yield(thing) {
					return
				}
			}
		}
	}
}

// narrowest returns the alternative under which the fewest things are filed.
func (x *index[T]) narrowest(alternatives [][]term) []term {
	size := func(terms []term) (n int) {
		for _, t := range terms {
			n += len(x.under(t))
		}
		return n
	}
	return slices.MinFunc(alternatives, func(a, b []term) int { return size(a) - size(b) })
}
