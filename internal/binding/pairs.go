package binding

import (
	"cmp"
	"iter"
	"strings"

	"atoll.dev/atoll/internal/object"
)

// Pair is one object on one cluster as two ledgers list it. One of the two may not.
type Pair struct {
	Before, After Listing
}

// Listing is a copy with its object. It is zero for a ledger that lacks the copy.
type Listing struct {
	Object *object.Ref
	*Copy
}

// Either returns a side that is not zero.
func (p Pair) Either() Listing {
	return cmp.Or(p.After, p.Before)
}

// Changed reports whether the two sides differ.
func (p Pair) Changed() bool {
	return p.Before.Copy == nil || p.After.Copy == nil || *p.Before.Object != *p.After.Object || !p.Before.Equal(p.After.Copy)
}

// Pairs yields every copy that either ledger has, in the ledgers' order.
func Pairs(before, after Ledger) iter.Seq[Pair] {
	return func(yield func(Pair) bool) {
		byKey := func(a, b *Holding) int { return a.Object.Key().Compare(b.Object.Key()) }
		byCluster := func(a, b *Copy) int { return strings.Compare(a.Cluster, b.Cluster) }
		for was, is := range zip(before, after, byKey) {
			for a, b := range zip(was.copies(), is.copies(), byCluster) {
				if !yield(Pair{was.listing(a), is.listing(b)}) {
					return
				}
			}
		}
	}
}

// Equal reports whether two ledgers list the same.
func (l Ledger) Equal(other Ledger) bool {
	for pair := range Pairs(l, other) {
		if pair.Changed() {
			return false
		}
	}
	return true
}

// SameDecision reports whether two records of one source exist, and have neither a decision nor a step of a rollout between them.
func SameDecision(last, next *Record) bool {
	return last != nil && next != nil && last.Generation == next.Generation && last.Rollout == next.Rollout
}

// Changes returns the copies that may fare differently under the next record: without the SameDecision, all of them.
func Changes(last, next *Record) (changes []Pair) {
	all := !SameDecision(last, next)
	for pair := range Pairs(cmp.Or(last, &Record{}).Ledger, cmp.Or(next, &Record{}).Ledger) {
		if all || pair.Changed() {
			changes = append(changes, pair)
		}
	}
	return changes
}

func (h *Holding) copies() []Copy {
	if h == nil {
		return nil
	}
	return h.Copies
}

func (h *Holding) listing(c *Copy) Listing {
	if c == nil {
		return Listing{}
	}
	return Listing{&h.Object, c}
}

// zip walks two sorted lists side by side, with nil for what one of them lacks.
func zip[T any](a, b []T, compare func(*T, *T) int) iter.Seq2[*T, *T] {
	return func(yield func(*T, *T) bool) {
		for i, j := 0, 0; i < len(a) || j < len(b); {
			order := cmp.Compare(len(b)-j, len(a)-i)
			if i < len(a) && j < len(b) {
				order = compare(&a[i], &b[j])
			}
			var x, y *T
			if order <= 0 {
				x, i = &a[i], i+1
			}
			if order >= 0 {
				y, j = &b[j], j+1
			}
			if !yield(x, y) {
				return
			}
		}
	}
}
