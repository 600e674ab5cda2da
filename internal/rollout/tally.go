package rollout

import (
	"cmp"
	"time"
)

// tally sums up the clusters of one stage.
type tally struct {
	// waiting have yet to get their turn, and turns counts those that have one.
	waiting []string
	turns   int
	failed  []string
	// unsettled says that some cluster is known to be short of the gate, and is still waited for.
	unsettled bool
	// held says why a cluster that has its turn cannot use it.
	held string
}

// tally judges each cluster, and notes in its place when it passes the gate or falls back.
func (w *walk) tally(stage *Stage, clusters []string) (t tally) {
	for _, cluster := range clusters {
		place := w.Place(cluster)
		if place.Released() {
			w.judge(stage, cluster, &place, &t)
		} else {
			w.await(stage, cluster, &place, &t)
		}
		if w.Places[cluster] = place; w.failures[cluster] != "" {
			t.failed = append(t.failed, cluster)
		}
	}
	return t
}

func (w *walk) await(stage *Stage, cluster string, place *Place, t *tally) {
	if !w.passedOver(cluster) || w.Seen[cluster].Held != "" {
		place.Since = time.Time{}
	}
	if w.overdue(stage, *place) {
		w.failures[cluster] = missed(stage, whyAway)
		return
	}
	t.waiting, t.unsettled = append(t.waiting, cluster), true
}

const whyAway = "cannot be reached"

func (w *walk) judge(stage *Stage, cluster string, place *Place, t *tally) {
	seen := w.Seen[cluster]
	switch {
	case seen.Health == Unknown:
		t.turns++
		return
	case seen.Health == Healthy, seen.Applied && stage.Lenient:
		if place.Turn != Arrived {
			place.Turn, place.Since = Arrived, w.Now
		}
		if w.before(place.Since.Add(stage.MinSuccess)) {
			t.turns++
		}
		return
	case seen.Held != "":
		place.Turn, place.Since, t.held = Moving, time.Time{}, cmp.Or(t.held, seen.Held)
	case place.Turn == Arrived || place.Since.IsZero():
		place.Turn, place.Since = Moving, w.Now
	}

	if seen.Health == Failed {
		w.failures[cluster] = seen.Why
	}
	if w.overdue(stage, *place) {
		w.failures[cluster] = cmp.Or(w.failures[cluster], missed(stage, seen.Why))
		return
	}
	t.turns++
	t.unsettled = true
}
