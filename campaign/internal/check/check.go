// Package check judges a round of the campaign against Atoll's promises. It does no I/O,
// and shares no code with the product.
package check

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"atoll.dev/atoll/campaign/internal/history"
)

// The names of the checks.
const (
	Decision    = "decision"
	Stranger    = "stranger"
	Move        = "move"
	Order       = "order"
	Convergence = "convergence"
	Silence     = "silence"
)

// Names lists the checks.
var Names = []string{Decision, Stranger, Move, Order, Convergence, Silence}

// A Violation is a broken promise.
type Violation struct {
	Check string
	// At is when it was broken, and Key the object concerned, if there is one.
	At   time.Duration
	Key  history.Key
	Text string
}

func (v Violation) String() string { return v.Check + ": " + v.Text }

// Safety returns the promises that a round has broken so far. No step may be under way.
func Safety(r *history.Round) []Violation {
	return slices.Concat(decisions(r), strangers(r), moves(r), order(r))
}

// All returns the promises that a finished round broke.
func All(r *history.Round) []Violation {
	wishes := map[history.Place]history.Wish{}
	maps.Copy(wishes, r.Wishes)
	for _, step := range r.Steps {
		maps.Copy(wishes, step.Wishes)
	}
	differences := Differences(wishes, r.End)
	for i := range differences {
		differences[i].At = r.Quiet.Until
	}
	return slices.Concat(Safety(r), differences, silence(r))
}

func broken(check string, w history.Write, format string, args ...any) Violation {
	return Violation{check, w.Until, w.Key, fmt.Sprintf(format, args...) + ": " + w.String()}
}

// wishesDuring returns, in order, the wishes for a place that the hub may have had at some moment of a span.
func wishesDuring(r *history.Round, at history.Place, span history.Span) []history.Wish {
	wishes := []history.Wish{r.Wishes[at]}
	for _, step := range r.Steps {
		wish, changed := step.Wishes[at]
		if !changed || step.From > span.Until {
			continue
		}
		if step.Until < span.From {
			wishes = nil
		}
		wishes = append(wishes, wish)
	}
	return wishes
}

// listed reports whether a stored ledger had a place at some moment of a span, in a way that accept takes.
func listed(r *history.Round, at history.Place, span history.Span, accept func(history.Listing) bool) bool {
	return slices.ContainsFunc(r.Listings, func(l history.Listing) bool { return l.Place == at && l.Meets(span) && accept(l) })
}

func anyhow(history.Listing) bool { return true }
