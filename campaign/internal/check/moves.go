package check

import (
	"maps"

	"atoll.dev/atoll/campaign/internal/history"
)

// replay calls visit for each write, with the members' objects as that write found them.
func replay(r *history.Round, visit func(history.Write, map[history.Place]history.Object)) {
	objects := map[history.Place]history.Object{}
	maps.Copy(objects, r.Objects)
	for _, w := range r.Writes {
		visit(w, objects)
		if objects[w.Place] = w.After; !w.After.Exists() {
			delete(objects, w.Place)
		}
	}
}

// moves checks that no write of Atoll's takes the fleet's healthy replicas below what users ask for,
// or a ConfigMap from under running Pods.
func moves(r *history.Round) (found []Violation) {
	// lost has the healthy replicas that the rival destroyed. Atoll cannot know at once, so they count until they are back.
	lost := map[history.Place]int32{}
	replay(r, func(w history.Write, objects map[history.Place]history.Object) {
		switch {
		case w.Actor == history.Rival && w.Deleted():
			lost[w.Place] = max(lost[w.Place], w.Before.Healthy())
		case w.After.Ours() && w.After.Ready == w.After.Replicas:
			delete(lost, w.Place)
		}
		switch {
		case !w.Actor.IsAtoll():
		case r.Paused != history.Span{} && w.From >= r.Paused.From:
			// Going back to a backup is no move.
		case w.After.Healthy() < w.Before.Healthy():
			floor, scaledDown := demand(r, w)
			if left := w.After.Healthy() + healthyElsewhere(w.Place, objects, lost); left < floor && (w.Deleted() || !scaledDown) {
				found = append(found, broken(Move, w, "%d healthy replicas are left of the %d asked for", left, floor))
			}
		case w.Deleted() && w.Resource == history.ConfigMap:
			for at, o := range objects {
				if at.Member == w.Member && o.Needs == w.Name && o.Ours() && o.Healthy() > 0 && listed(r, at, w.Span, anyhow) {
					found = append(found, broken(Move, w, "%s still runs on it", at))
				}
			}
		}
	})
	return found
}

// demand returns the lowest floor that the hub may have been working to, and whether the user
// has lowered the count. Scaling down waits for nobody.
func demand(r *history.Round, w history.Write) (floor int32, scaledDown bool) {
	var last history.Wish
	for _, wish := range wishesDuring(r, w.Place, history.Span{Until: w.From}) {
		switch {
		case wish.Fate == history.Kept:
			continue
		case last.Fate == history.Kept:
			floor = wish.Floor
		}
		floor, scaledDown, last = min(floor, wish.Floor), scaledDown || wish.Total < last.Total, wish
	}
	return floor, scaledDown
}

func healthyElsewhere(here history.Place, objects map[history.Place]history.Object, lost map[history.Place]int32) (sum int32) {
	counts := maps.Clone(lost)
	for at, o := range objects {
		if at.Key == here.Key && !o.Planted {
			counts[at] = max(counts[at], o.Healthy())
		}
	}
	for at, healthy := range counts {
		if at.Key == here.Key && at != here {
			sum += healthy
		}
	}
	return sum
}
