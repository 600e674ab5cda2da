// Package history is the record of a campaign: what users asked for, what the hub stored, and every
// write that reached a member. All times are since the campaign began, on one monotonic clock.
package history

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// The kinds that the campaign has delivered.
const (
	Deployment = "deployments"
	ConfigMap  = "configmaps"
	Namespace  = "namespaces"
	// Receipt is the AppliedManifestWork of a work, and goes by the work's name.
	Receipt = "appliedmanifestworks"
)

// Never is the end of what has not ended.
const Never = time.Duration(math.MaxInt64)

// A Round runs from one state of rest to the next, and holds all that is needed to judge it.
type Round struct {
	// Wishes and Objects are as the round found them.
	Wishes  map[Place]Wish
	Objects map[Place]Object

	Steps []Step
	// Writes are in the order in which they took effect, across all members.
	Writes   []Write
	Listings []Listing
	Stored   []StoreWrite
	// Notes tell of faults, for whoever reads a failure. No check depends on them.
	Notes []Note

	// Paused runs from the start of a restored hub until it is told to resume. It is zero without a restore.
	Paused Span
	// Quiet is when the healed fleet was listened to, and End how it was found after that.
	Quiet Span
	End   Survey
}

// A Span includes its ends.
type Span struct{ From, Until time.Duration }

// Meets reports whether the spans have a moment in common.
func (s Span) Meets(other Span) bool { return s.From <= other.Until && other.From <= s.Until }

// Holds reports whether a moment is in a span other than the zero one.
func (s Span) Holds(at time.Duration) bool { return s != Span{} && s.Meets(Span{at, at}) }

// A Key names an object by its resource.
type Key struct{ Resource, Namespace, Name string }

// A Place is an object's name on one member.
type Place struct {
	Member string
	Key
}

// PlaceOf returns the place of an object that is named as on a member.
func PlaceOf(member, resource, namespace, name string) Place {
	switch resource {
	case Namespace:
		namespace = ""
	case Receipt:
		// What comes first is the hub's hash.
		_, name, _ = strings.Cut(name, "-")
	}
	return Place{member, Key{resource, namespace, name}}
}

func (p Place) String() string { return fmt.Sprintf("%s/%s on %s", p.Resource, p.Name, p.Member) }

// A Step is one change by a user. The hub may have it from its start, and has it by its end.
type Step struct {
	Span
	Text string
	// Wishes are those that the step changes.
	Wishes map[Place]Wish
}

// A Listing is a copy in a stored ledger, for as long as the store has it so.
type Listing struct {
	Span
	Place
	// Dropped says that the record's decision does not want the copy.
	Dropped bool
	UID     string
}

func (l Listing) String() string {
	text := fmt.Sprintf("lists %s with UID %.8q", l.Place, l.UID)
	if l.Dropped {
		text += " as dropped"
	}
	if l.Until != Never {
		text += fmt.Sprintf(" (until %.3f)", l.Until.Seconds())
	}
	return text
}

// A StoreWrite is a change to the hub's store, other than to a lease.
type StoreWrite struct {
	At  time.Duration
	Key string
}

// A Note is a fault that struck.
type Note struct {
	Span
	Text string
}

// A Survey is the state of the fleet at one time.
type Survey struct {
	Objects map[Place]Object
	// Terminating names the deleted objects that the hub still has.
	Terminating []string
	// Stranded are the places that a restore struck from the ledgers, and that none has listed since.
	Stranded map[Place]bool
}
