package check

import (
	"cmp"
	"fmt"
	"slices"

	"atoll.dev/atoll/campaign/internal/history"
)

// Differences returns what sets a fleet apart from the one that users have asked for.
func Differences(wishes map[history.Place]history.Wish, fleet history.Survey) (found []Violation) {
	differs := func(at history.Place) {
		text := fmt.Sprintf("%s is %s, and should be %s", at, fleet.Objects[at], wishes[at])
		found = append(found, Violation{Check: Convergence, Key: at.Key, Text: text})
	}
	for at, wish := range wishes {
		if wish.Fate == history.Wanted && !fulfils(at, fleet.Objects[at], wish) {
			differs(at)
		}
	}
	for at, o := range fleet.Objects {
		if o.Ours() && wishes[at].Fate != history.Wanted && !fleet.Stranded[at] {
			differs(at)
		}
	}
	for _, name := range fleet.Terminating {
		found = append(found, Violation{Check: Convergence, Text: name + " was deleted, and is still on the hub"})
	}
	slices.SortFunc(found, func(a, b Violation) int { return cmp.Compare(a.Text, b.Text) })
	return found
}

func fulfils(at history.Place, o history.Object, wish history.Wish) bool {
	if at.Resource == history.Namespace {
		// One that the member already has is used as it is.
		return o.Exists()
	}
	return o.Ours() && o.Content == wish.Content && o.Needs == wish.Needs && o.Replicas == wish.Replicas && o.Ready == wish.Replicas
}

// silence checks that nothing is written at rest, not even in vain, and that a paused hub leaves members alone.
func silence(r *history.Round) (found []Violation) {
	for _, w := range r.Writes {
		switch {
		case w.Actor.IsAtoll() && r.Quiet.Holds(w.From):
			found = append(found, broken(Silence, w, "the fleet should be at rest"))
		case w.Actor == history.Hub && r.Paused.Holds(w.From):
			found = append(found, broken(Silence, w, "the hub should be paused"))
		}
	}
	for _, w := range r.Stored {
		if r.Quiet.Holds(w.At) {
			found = append(found, Violation{Check: Silence, At: w.At, Text: "the hub should be at rest, and stored " + w.Key})
		}
	}
	return found
}
