package check

import (
	"net/http"
	"slices"
	"time"

	"atoll.dev/atoll/campaign/internal/history"
)

const (
	// lag is how long an order can be on its way to a member. It outlasts every fault on a link.
	lag = 10 * time.Second
	// behind is how long an agent that hears nothing can go on making a copy that is no longer wanted.
	behind = 3 * lag
)

// decisions checks that a copy leaves only when a user has asked for that, and the store says so.
func decisions(r *history.Round) (found []Violation) {
	for _, w := range r.Writes {
		if w.Actor.IsAtoll() && w.Method == http.MethodDelete && w.Code/100 == 2 && !w.Before.Exists() {
			found = append(found, broken(Decision, w, "no user has an object of that kind"))
		}
		if !w.Actor.IsAtoll() || !w.Before.Ours() || w.After.Marked {
			continue
		}
		wishes := reasons(r, w)
		asked := func(fate history.Fate) bool { return slices.ContainsFunc(wishes, is(fate)) }
		switch {
		case !w.Deleted():
			if !slices.ContainsFunc(wishes, func(wish history.Wish) bool { return wish.Release }) && !misrecorded(r, w) {
				found = append(found, broken(Decision, w, "nobody asked for this release"))
			}
		case !asked(history.Deleted) && !asked(history.Moved):
			found = append(found, broken(Decision, w, "nobody asked for this deletion"))
		case !listed(r, w.Place, ordered(r, w), func(l history.Listing) bool { return l.Dropped || asked(history.Deleted) }):
			found = append(found, broken(Decision, w, "no stored decision allows this deletion"))
		}
	}
	return found
}

func is(fate history.Fate) func(history.Wish) bool {
	return func(wish history.Wish) bool { return wish.Fate == fate }
}

// reasons returns the wishes that a removal may rest on. What was withdrawn well before the copy was made is none.
func reasons(r *history.Round, w history.Write) []history.Wish {
	born := w.Before.Born
	wishes := wishesDuring(r, w.Place, history.Span{From: born - lag, Until: w.From})
	if w.Resource != history.Deployment {
		return wishes // A dependency follows several sources, which the hub may take in any order.
	}
	// Nor is any that came before the wish that the copy was made for.
	first := slices.IndexFunc(wishesDuring(r, w.Place, history.Span{From: born - behind, Until: born}), is(history.Wanted))
	since := wishesDuring(r, w.Place, history.Span{From: born - behind, Until: w.From})[max(first, 0):]
	return wishes[max(len(wishes)-len(since), 0):]
}

// ordered returns when a write may have been ordered. A resumed hub knows nothing of the store that was lost.
func ordered(r *history.Round, w history.Write) history.Span {
	span := history.Span{From: w.From - lag, Until: w.From}
	if r.Paused != (history.Span{}) && w.From > r.Paused.Until {
		span.From = max(span.From, r.Paused.From)
	}
	return span
}

// misrecorded reports whether the store had another UID for the copy, which is then let go rather than deleted.
func misrecorded(r *history.Round, w history.Write) bool {
	return listed(r, w.Place, ordered(r, w), func(l history.Listing) bool {
		return l.UID != "" && l.UID != w.Before.UID
	})
}

// strangers checks that Atoll changes only its own, but for taking its marks off an object that copied them.
func strangers(r *history.Round) (found []Violation) {
	replay(r, func(w history.Write, objects map[history.Place]history.Object) {
		switch {
		case !w.Actor.IsAtoll() || !w.Changed() || !w.Before.Exists():
		case !w.Before.Ours() && !w.Released():
			found = append(found, broken(Stranger, w, "the object was not Atoll's"))
		case w.Deleted() && w.Resource == history.Namespace:
			for at, o := range objects {
				if at.Member == w.Member && at.Namespace == w.Name && !o.Ours() {
					found = append(found, broken(Stranger, w, "the namespace held %s", at))
				}
			}
		}
	})
	return found
}

// order checks that a write which was overtaken on its way undoes nothing.
func order(r *history.Round) (found []Violation) {
	last := map[history.Place]history.Write{}
	for _, w := range r.Writes {
		if !w.Actor.IsAtoll() || !w.Changed() {
			continue
		}
		if newer := last[w.Place]; newer.From > w.From && w.Before.Exists() {
			found = append(found, broken(Order, w, "a write from %s undid one from %s", w.From, newer.From))
		}
		last[w.Place] = w
	}
	return found
}
