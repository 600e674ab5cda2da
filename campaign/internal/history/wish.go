package history

import "fmt"

// A Fate is what users have asked to become of a place.
type Fate int

const (
	// Kept asks for nothing, so whatever is there stays.
	Kept Fate = iota
	// Wanted asks for a copy.
	Wanted
	// Moved lets a copy be deleted once the hub has stored that decision.
	Moved
	// Deleted lets a copy be deleted, and the user's own write is the stored decision.
	Deleted
)

// A Wish is what the model expects of a place.
type Wish struct {
	Fate Fate
	// Release lets the hub take its marks off the copy.
	Release bool
	// Content, Needs and Replicas are those of a wanted copy.
	Content, Needs string
	Replicas       int32
	// Total is the count in the user's template, and Floor the healthy count that a move must keep across the fleet.
	Total, Floor int32
}

func (w Wish) String() string {
	text := [...]string{"kept", "wanted", "moved away", "deleted"}[w.Fate]
	if w.Fate == Wanted {
		text += fmt.Sprintf(" as %q with %d replicas, needing %q", w.Content, w.Replicas, w.Needs)
	}
	if w.Release {
		text += " or released"
	}
	return text
}
