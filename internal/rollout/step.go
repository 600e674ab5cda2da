package rollout

import (
	"cmp"
	"fmt"
	"time"

	api "atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/moment"
	"atoll.dev/atoll/internal/phrase"
)

// View is all that a step goes by, beside the State.
type View struct {
	Strategy *Strategy
	// Seen has every cluster of the strategy, if a change is under way.
	Seen map[string]Sighting
	Now  time.Time
	// Subject is how a command names the source.
	Subject string
}

// Result is what a step came to.
type Result struct {
	State  *State
	Status *api.RolloutStatus
	// Due is when time alone calls for another step, or zero.
	Due time.Time
}

// Step gives the target to each cluster whose turn has come, and halts or completes the rollout.
func (s *State) Step(view View) Result {
	w := &walk{View: view, verdicts: map[string]verdict{}, failures: map[string]string{}}
	w.State = s.edit(func(next *State) {
		if w.State = next; next.UnderWay() && !next.Undone {
			w.run()
		}
	})
	return Result{State: w.State, Status: w.status(), Due: w.due}
}

// walk is one step through the stages, on a State that is not shared yet.
type walk struct {
	*State
	View
	due time.Time
	// verdicts are by stage, and lack those that were not reached. failures are by cluster.
	verdicts map[string]verdict
	failures map[string]string
}

// verdict is a stage's phase, and what there is to add to that.
type verdict struct {
	phase  api.RolloutPhase
	detail string
}

func (w *walk) run() {
	stopped := map[string]bool{}
	for i := range w.Strategy.Stages {
		stage := &w.Strategy.Stages[i]
		changing := w.changing(stage)
		// A halted stage is judged all the same, so that its clusters say why.
		if !stopped[stage.Track] || stage.Name == w.Halt.Stage {
			w.verdicts[stage.Name] = w.advance(stage, changing)
		}
		phase := w.verdicts[stage.Name].phase
		if phase != api.RolloutComplete {
			stopped[stage.Track] = true
		}
		if phase != api.RolloutProgressing {
			w.disband(stage)
		}
	}
	if len(stopped) == 0 && w.Halt == (Halt{}) && len(w.Seen) > 0 {
		w.complete()
	}
}

// changing returns the clusters of a stage for which the target makes a difference. On the
// way it settles what can be settled without a turn.
func (w *walk) changing(stage *Stage) (clusters []string) {
	for _, cluster := range stage.Clusters {
		place, seen := w.Place(cluster), w.Seen[cluster]
		switch {
		case seen.Unchanged && !w.Strategy.Standing:
			if !place.Released() && !w.Paused {
				w.Places[cluster] = Place{Revision: w.Good}
			}
			continue
		case place.Unsure && seen.Ahead:
			w.release(cluster)
		case place.Unsure && seen.Behind:
			place.Unsure = false
			w.Places[cluster] = place
		}
		clusters = append(clusters, cluster)
	}
	return clusters
}

// advance takes a stage as far as it can go now.
func (w *walk) advance(stage *Stage, clusters []string) verdict {
	passage := w.Stages[stage.Name]
	if len(clusters) == 0 || passage.Passed {
		return w.catchUp(clusters)
	}
	t := w.tally(stage, clusters)
	if t.unsettled {
		passage.Soaking = time.Time{}
	}
	defer func() { w.Stages[stage.Name] = passage }()

	if len(t.failed) > stage.MaxFailures {
		why := phrase.List(t.failed) + ": " + w.failures[t.failed[0]]
		if w.Strategy.Standing {
			return verdict{api.RolloutHalted, why}
		}
		w.Halt = cmp.Or(w.Halt, Halt{Stage: stage.Name, Why: why})
	}
	switch stop, stopped := w.stop(); {
	case stopped:
		return stop
	case w.before(w.Started.Add(w.Strategy.Delay)):
		return verdict{phase: api.RolloutPending}
	case stage.Approval && !passage.Approved && len(t.waiting) > 0:
		return verdict{phase: api.RolloutAwaitingApproval}
	case len(t.waiting)+t.turns > 0:
		return verdict{api.RolloutProgressing, w.giveTurns(stage, t)}
	}
	if stage.Soak > 0 {
		passage.Soaking = cmp.Or(passage.Soaking, w.Now)
		if end := passage.Soaking.Add(stage.Soak); w.before(end) {
			return verdict{api.RolloutSoaking, end.UTC().Format(time.RFC3339)}
		}
	}
	passage.Passed = !w.Strategy.Standing
	return w.catchUp(clusters)
}

// stop returns the verdict on any stage that has work left, if nothing may move.
func (w *walk) stop() (v verdict, stopped bool) {
	if w.Halt != (Halt{}) {
		return verdict{api.RolloutHalted, w.Halt.Why}, true
	}
	return verdict{phase: api.RolloutPaused}, w.Paused
}

// catchUp gives the target to the clusters that a stage was passed without.
func (w *walk) catchUp(clusters []string) verdict {
	for _, cluster := range clusters {
		if w.Place(cluster).Released() {
			continue
		}
		if stop, stopped := w.stop(); stopped {
			return stop
		}
		w.release(cluster)
	}
	return verdict{phase: api.RolloutComplete}
}

// giveTurns queues the clusters that wait, and releases as many as there are turns for. It says what holds one up, if anything does.
func (w *walk) giveTurns(stage *Stage, t tally) (held string) {
	for _, cluster := range t.waiting {
		place, seen := w.Place(cluster), w.Seen[cluster]
		place.Turn = Queued
		switch {
		case seen.Held != "":
			held = cmp.Or(held, seen.Held)
		case w.passedOver(cluster):
			place.Since = cmp.Or(place.Since, w.Now)
			w.overdue(stage, place)
		case stage.Concurrency == 0 || t.turns < stage.Concurrency:
			t.turns++
			w.release(cluster)
			continue
		}
		w.Places[cluster] = place
	}
	return cmp.Or(held, t.held)
}

// passedOver reports whether a cluster gets no turn for now. If it did, it might come back to a revision that has since failed.
func (w *walk) passedOver(cluster string) bool {
	return w.Seen[cluster].Away && !w.Strategy.Standing
}

func (w *walk) release(cluster string) {
	w.Places[cluster] = Place{Revision: w.Target, Turn: Moving, Since: w.Now}
}

// disband ends the queue of a stage in which no turn can come.
func (w *walk) disband(stage *Stage) {
	for _, cluster := range stage.Clusters {
		if place := w.Places[cluster]; place.Turn == Queued {
			place.Turn = Waiting
			w.Places[cluster] = place
		}
	}
}

// before reports whether a time has yet to come, and if so asks for a step then.
func (w *walk) before(t time.Time) bool {
	if !w.Now.Before(t) {
		return false
	}
	w.due = moment.Earliest(w.due, t)
	return true
}

func (w *walk) overdue(stage *Stage, place Place) bool {
	return stage.Deadline > 0 && !place.Since.IsZero() && !w.before(place.Since.Add(stage.Deadline))
}

func missed(stage *Stage, why string) string {
	return fmt.Sprintf("missed the deadline of %s (%s)", stage.Deadline, why)
}
