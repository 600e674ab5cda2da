package engine

import (
	"maps"
	"slices"
	"time"

	"atoll.dev/atoll/internal/queue"
)

// Waking every source takes time, and members come in bursts. After one round, the next waits for
// roundPause for each source and each copy, which is a few times what deciding on them takes.
const (
	roundPause        = 10 * time.Microsecond
	longestRoundPause = time.Second
)

// rounds paces the waking of every source. The engine's lock covers it.
type rounds struct {
	// asked counts the calls for one. A source that has a pass before its round sees by this that it must decide again.
	asked uint64
	// complete says that no source has had a pass since the last, and owed that one is put off until next.
	complete, owed bool
	next           time.Time
}

// wakeAll needs the engine's lock.
func (e *Engine) wakeAll() {
	r := &e.rounds
	r.asked++
	switch wait := time.Until(r.next); {
	case r.complete:
	case wait <= 0 || e.started.IsZero():
		e.round()
	default:
		// The sources that wait for room must have their turn by priority.
		if e.wakeHungry(); !r.owed {
			r.owed = true
			time.AfterFunc(wait, func() {
				e.mu.Lock()
				defer e.mu.Unlock()
				r.owed = false
				e.round()
			})
		}
	}
}

func (e *Engine) round() {
	e.wake(queue.Backlog, slices.Collect(maps.Keys(e.items))...)
	pause := time.Duration(len(e.items)+e.occupancy.Total()) * roundPause
	e.rounds.complete, e.rounds.next = true, time.Now().Add(min(pause, longestRoundPause))
}
