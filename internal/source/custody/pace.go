package custody

import (
	"reflect"
	"sync/atomic"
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

// Notes are what is remembered of one object between the engine's calls, which never overlap.
type Notes struct {
	intent *engine.Intent
	// told is the outcome that the object's status reflects at resource version toldAt.
	told   *engine.Outcome
	toldAt string
	due    time.Time
}

// Intend returns intent, or the last one if they are equal.
func (n *Notes) Intend(intent *engine.Intent) *engine.Intent {
	if !reflect.DeepEqual(n.intent, intent) {
		n.intent = intent
	}
	return n.intent
}

// Told notes that the object's status reflects an outcome at a resource version.
func (n *Notes) Told(outcome *engine.Outcome, version string) {
	n.told, n.toldAt = outcome, version
}

// Pacer times the status writes of one source's objects. Its zero value is ready for concurrent use.
type Pacer struct {
	postponed atomic.Int64
}

// Due reports whether an outcome is to be written now to the object at a resource version. If it is
// not, wait is when to ask again, or 0 if news will come by itself. showsHealth says that the status
// follows the copies' own, and so is not final until they are healthy.
func (p *Pacer) Due(n *Notes, outcome *engine.Outcome, version string, showsHealth bool) (due bool, wait time.Duration) {
	var delay time.Duration
	switch unhealthy := showsHealth && !outcome.Healthy(); {
	case n.told == outcome && n.toldAt == version:
		return false, 0
	case outcome.Has(deliver.Unknown), outcome.Has(deliver.Working) && !outcome.Has(deliver.Stuck):
		// Until then the old status stands, with its old generation.
		return false, 0
	case outcome.Problem() != "", unhealthy && n.told != nil && n.told.Intent == outcome.Intent && n.told.Healthy():
		delay = alarmDelay
	case unhealthy:
		delay = min(progressDelay+time.Duration(p.postponed.Load())*progressStep, progressLongest)
	}

	at := time.Now().Add(delay)
	if n.due.IsZero() {
		p.postponed.Add(1)
	} else if n.due.Before(at) {
		at = n.due
	}
	n.due = at
	if wait = time.Until(at); wait > 0 {
		return false, wait
	}
	p.Forget(n)
	return true, 0
}

// Reset must be called when all notes are dropped.
func (p *Pacer) Reset() {
	p.postponed.Store(0)
}

// Forget must be called for notes that are dropped.
func (p *Pacer) Forget(n *Notes) {
	if !n.due.IsZero() {
		n.due = time.Time{}
		p.postponed.Add(-1)
	}
}
