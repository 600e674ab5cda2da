// Package claims lines up the sources that list one object on one cluster. The first in line
// gives the member its orders, the others follow it, and only the last to leave removes the object.
package claims

import (
	"cmp"
	"iter"
	"slices"
	"time"
	"unique"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/object"
)

// Claim is one source's place in a Line.
type Claim struct {
	Source   object.Key
	standing standing
	rank     int32
	// Had says that the source has had the object.
	Had bool
	Remarks
}

// Remarks are the part of a Claim that no record tells, and that outlasts a change of record.
type Remarks struct {
	// Show says that the source wants to see all of the object.
	Show bool
	// Clashes says that its status names the first claim's source.
	Clashes bool
	// Refused is when the member last turned down the executor of a source that has never had the object.
	Refused time.Time
	// Pause is how long news from the member gathers before the source hears of it.
	Pause time.Duration
}

// standing orders claims before their rank does.
type standing int8

const (
	asked standing = iota
	automatic
	watching
	// refused puts a source that may not write the object behind all others, so that it blocks none.
	refused
)

// Automatic reports whether the object goes everywhere unasked.
func (c Claim) Automatic() bool { return c.standing == automatic }

// Writes reports whether the source would write the object, if it were first in line.
func (c Claim) Writes() bool { return c.place() < watching }

func (c Claim) place() standing {
	if !c.Refused.IsZero() {
		return refused
	}
	return c.standing
}

func (c Claim) compare(other Claim) int {
	return cmp.Or(cmp.Compare(c.place(), other.place()), cmp.Compare(c.rank, other.rank), c.Source.Compare(other.Source))
}

// Line is the claims on one object on one cluster, in order. It is never changed.
// A source's claims are mostly the same on all its clusters, and are then kept once.
type Line []unique.Handle[Claim]

// First returns the claim that leads a line which is not empty.
func (l Line) First() Claim { return l[0].Value() }

// All yields the claims in order.
func (l Line) All() iter.Seq[Claim] {
	return func(yield func(Claim) bool) {
		for _, c := range l {
			if !yield(c.Value()) {
				return
			}
		}
	}
}

// Any reports whether a claim passes a test.
func (l Line) Any(test func(Claim) bool) bool {
	return slices.ContainsFunc(l, func(c unique.Handle[Claim]) bool { return test(c.Value()) })
}

// NextRank returns the rank that puts a source behind every other.
func (l Line) NextRank(source object.Key) (rank int32) {
	for c := range l.All() {
		if c.Source != source {
			rank = max(rank, c.rank+1)
		}
	}
	return rank
}

// Renew returns the claim that a record's copy makes, with the remarks that its source has in the line.
func (l Line) Renew(record *binding.Record, c *binding.Copy) Claim {
	made := Claim{Source: record.Source.Key(), rank: c.Rank, Had: c.UID != ""}
	if c.Watched {
		made.standing = watching
	} else if record.Rules.Everywhere && record.Rules.Claim.ID == "" {
		made.standing = automatic
	}
	if i := l.find(made.Source); i >= 0 {
		made.Remarks = l[i].Value().Remarks
	}
	return made
}

// With returns the line with a claim in place of its source's last, and whether that is a change.
func (l Line) With(c Claim) (_ Line, changed bool) {
	if i := l.find(c.Source); i >= 0 && l[i].Value() == c {
		return l, false
	}
	l, _ = l.Without(c.Source)
	i, _ := slices.BinarySearchFunc(l, c, func(other unique.Handle[Claim], c Claim) int { return other.Value().compare(c) })
	return slices.Concat(l[:i], Line{unique.Make(c)}, l[i:]), true
}

// Without returns the line without a source, and whether that is a change.
func (l Line) Without(source object.Key) (_ Line, changed bool) {
	if i := l.find(source); i >= 0 {
		return slices.Concat(l[:i], l[i+1:]), true
	}
	return l, false
}

func (l Line) find(source object.Key) int {
	return slices.IndexFunc(l, func(c unique.Handle[Claim]) bool { return c.Value().Source == source })
}

// Concerned returns the others to whom it makes a difference that a source's claim has turned an earlier line
// into this one. They are few, although any number may share a Namespace.
func (l Line) Concerned(earlier Line, source object.Key) (others []object.Key) {
	leads := func(l Line) bool { return len(l) > 0 && l.First().Source == source }
	newLeader := leads(earlier) != leads(l)
	for i, handle := range l {
		if i > 0 && !newLeader {
			break
		}
		if c := handle.Value(); c.Source != source && (i == 0 || c.Clashes) {
			others = append(others, c.Source)
		}
	}
	return others
}
