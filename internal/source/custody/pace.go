package custody

import (
	"time"

	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/engine"
)

// A status that is not yet final waits, so that members reporting together cost one write.
const (
	// alarmDelay is for bad news: something is stuck, or was healthy and is not.
	alarmDelay = 200 * time.Millisecond
	// progressDelay is for work in progress. It grows by progressStep for each other
	// object that is waiting, which caps such writes at a steady rate.
	progressDelay   = time.Second
	progressStep    = 20 * time.Millisecond
	progressLongest = 30 * time.Second
)

// Told notes that the object's status reflects an outcome at a resource version.
func (n *Notes) Told(outcome *engine.Outcome, version string) {
	n.told, n.toldAt = outcome, version
}

// Due reports whether an outcome is to be written now to the object at a resource version. If it is
// not, wait is when to ask again, or 0 if news will come by itself. showsHealth says that the status
// follows the copies' own, and so is not final until they are healthy.
func (n *Notes) Due(outcome *engine.Outcome, version string, showsHealth bool) (due bool, wait time.Duration) {
	switch unhealthy := showsHealth && !outcome.Healthy(); {
	case n.told == outcome && n.toldAt == version:
		return false, 0
	case outcome.Has(deliver.Unknown), outcome.Has(deliver.Working) && !outcome.Has(deliver.Stuck):
		// Until then the old status stands, with its old generation.
		return false, 0
	case outcome.Problem() != "", unhealthy && n.told != nil && n.told.Intent == outcome.Intent && n.told.Healthy():
		wait = n.postpone(alarmDelay)
	case unhealthy:
		wait = n.PostponeProgress()
	default:
		n.stopWaiting()
	}
	return wait == 0, wait
}

// PostponeProgress returns how much longer a status about work in progress waits, or 0 if it is to be written now.
func (n *Notes) PostponeProgress() time.Duration {
	return n.postpone(min(progressDelay+time.Duration(n.postponed.Load())*progressStep, progressLongest))
}

// postpone never moves a write that already waits to a later time.
func (n *Notes) postpone(delay time.Duration) time.Duration {
	switch at := time.Now().Add(delay); {
	case n.due.IsZero():
		n.due = at
		n.postponed.Add(1)
	case at.Before(n.due):
		n.due = at
	}
	if wait := time.Until(n.due); wait > 0 {
		return wait
	}
	n.stopWaiting()
	return 0
}

func (n *Notes) stopWaiting() {
	if !n.due.IsZero() {
		n.due = time.Time{}
		n.postponed.Add(-1)
	}
}

// Sooner returns the shorter of two waits. One that is not above zero stands for none.
func Sooner(a, b time.Duration) time.Duration {
	if a <= 0 || b <= 0 {
		return max(a, b, 0)
	}
	return min(a, b)
}
