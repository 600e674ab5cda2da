package policy

import (
	"iter"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
)

// index finds things, none of which is a zero value, by their terms. Its own zero value is empty.
type index[T comparable] struct {
	byTerm map[term]bucket[T]
	// fetch is set in a fork, which copies what is filed under a term only when it comes to it.
	fetch func(term) bucket[T]
}

// bucket is what is filed under one term. That is mostly one thing, for which a set would take ten times the memory.
type bucket[T comparable] struct {
	// only is zero if there is a set, or nothing at all.
	only T
	set  sets.Set[T]
}

func (b bucket[T]) len() int {
	var none T
	if b.only != none {
		return 1
	}
	return len(b.set)
}

func (b bucket[T]) clone() bucket[T] { return bucket[T]{b.only, maps.Clone(b.set)} }

// fork returns an index for one goroutine, which starts as this one is. lock covers this one.
func (x *index[T]) fork(lock sync.Locker) index[T] {
	return index[T]{byTerm: map[term]bucket[T]{}, fetch: func(t term) bucket[T] {
		lock.Lock()
		defer lock.Unlock()
		return x.byTerm[t].clone()
	}}
}

func (x *index[T]) clone() index[T] {
	clone := index[T]{byTerm: make(map[term]bucket[T], len(x.byTerm))}
	for t, b := range x.byTerm {
		clone.byTerm[t] = b.clone()
	}
	return clone
}

func (x *index[T]) under(t term) bucket[T] {
	b, known := x.byTerm[t]
	if !known && x.fetch != nil {
		b = x.fetch(t)
		x.byTerm[t] = b
	}
	return b
}

func (x *index[T]) add(thing T, terms []term) {
	if x.byTerm == nil {
		x.byTerm = map[term]bucket[T]{}
	}
	for _, t := range terms {
		switch b := x.under(t); {
		case b.len() == 0:
			x.byTerm[t] = bucket[T]{only: thing}
		case b.set != nil:
			b.set.Insert(thing)
		default:
			x.byTerm[t] = bucket[T]{set: sets.New(b.only, thing)}
		}
	}
}

func (x *index[T]) remove(thing T, terms []term) {
	for _, t := range terms {
		b := x.under(t)
		switch delete(b.set, thing); {
		case b.only != thing && b.len() > 0:
		case x.fetch != nil:
			x.byTerm[t] = bucket[T]{}
		default:
			delete(x.byTerm, t)
		}
	}
}

// find yields each thing once for each of the terms that it has.
func (x *index[T]) find(terms ...term) iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, t := range terms {
			b := x.under(t)
			if b.set == nil && b.len() > 0 && !yield(b.only) {
				return
			}
			for thing := range b.set {
				if !yield(thing) {
					return
				}
			}
		}
	}
}

// count returns how often find would yield.
func (x *index[T]) count(terms ...term) (n int) {
	for _, t := range terms {
		n += x.under(t).len()
	}
	return n
}

// narrowest returns the alternative under which the fewest things are filed.
func (x *index[T]) narrowest(alternatives [][]term) []term {
	return slices.MinFunc(alternatives, func(a, b []term) int { return x.count(a...) - x.count(b...) })
}
