package store

import (
	"math/rand/v2"
	"slices"
	"time"

	"atoll.dev/atoll/internal/view/item"
)

const (
	// step is the distance between revisions. What is left over tells one store's from another's.
	step = 1 << 12
	// journalWeight bounds a journal, beyond the room that it keeps for one cluster's leaving.
	journalWeight = 32 << 20
	eventWeight   = 128
	// mostUnheard keeps those who wait on a quiet namespace from falling out of the journal.
	mostUnheard = journalWeight / 32
	// ages is how many calls of Age an event outlasts.
	ages = 5
)

// epoch keeps revisions within 63 bits for seventy years.
var epoch = time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC)

// Event is one change. One that has no items only moves its cluster's position.
type Event struct {
	Cluster string
	// Before is nil for a new object. If the object is Gone, After is its last state.
	Before, After *item.Item
	Gone          bool
	Revision      uint64
	// Position is the cluster's after the event, and is empty if it has left.
	Position string

	from string
}

// left returns what the event leaves in the store.
func (e *Event) left() *item.Item {
	if e.Gone {
		return nil
	}
	return e.After
}

// weight counts what only the journal keeps alive.
func (e *Event) weight() int {
	if e.Gone && e.After != e.Before {
		return eventWeight + weigh(e.Before) + weigh(e.After)
	}
	return eventWeight + weigh(e.Before)
}

// journal holds the latest events. Readers keep slices of it, so no element is ever overwritten.
type journal struct {
	events []*Event
	head   uint64
	// largest is the most that one cluster has weighed.
	weight, largest int
	// marks are the heads at the last calls of Age, oldest first.
	marks  []uint64
	closed bool
	// changed has a channel for each namespace that somebody waits on, where "" stands for all.
	changed map[string]chan struct{}
	// unheard is the weight of the events since everybody was last woken.
	unheard int
}

// newJournal starts at the time, so that revisions rise across restarts.
func newJournal() journal {
	head := uint64(max(time.Since(epoch).Microseconds(), 1))*step + rand.Uint64N(step)
	return journal{head: head, changed: map[string]chan struct{}{}}
}

func (j *journal) next() uint64 { return j.head + step }

func (j *journal) append(e *Event) {
	j.head = j.next()
	e.Revision = j.head
	j.events, j.weight = append(j.events, e), j.weight+e.weight()
	for j.weight > journalWeight+2*j.largest {
		j.forgetOldest()
	}
	if j.wake(""); e.After != nil {
		j.wake(e.After.Namespace)
	}
	if j.unheard += e.weight(); j.unheard > mostUnheard {
		j.wakeAll()
	}
}

func (j *journal) forgetOldest() {
	j.events, j.weight = j.events[1:], j.weight-j.events[0].weight()
}

// change returns a channel that is closed by the next event in a namespace, if not before.
func (j *journal) change(namespace string) <-chan struct{} {
	if j.changed[namespace] == nil {
		j.changed[namespace] = make(chan struct{})
	}
	return j.changed[namespace]
}

func (j *journal) wake(namespace string) {
	if changed := j.changed[namespace]; changed != nil {
		close(changed)
		delete(j.changed, namespace)
	}
}

func (j *journal) wakeAll() {
	for namespace := range j.changed {
		j.wake(namespace)
	}
	j.unheard = 0
}

func (j *journal) issued(revision uint64) bool {
	return revision <= j.head && (j.head-revision)%step == 0
}

// since returns the events after a revision.
func (j *journal) since(revision uint64) ([]*Event, error) {
	count := (j.head - revision) / step
	if !j.issued(revision) || count > uint64(len(j.events)) {
		return nil, ErrExpired
	}
	return slices.Clip(j.events[len(j.events)-int(count):]), nil
}

// Issued reports whether a revision is this store's, however old.
func (s *Store) Issued(revision uint64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.journal.issued(revision)
}

// Age marks the passing of time. The store forgets the events from before the fifth last mark.
func (s *Store) Age() {
	s.mu.Lock()
	defer s.mu.Unlock()
	j := &s.journal
	j.wakeAll() // A channel outlasts those who waited on it.
	if j.marks = append(j.marks, j.head); len(j.marks) <= ages {
		return
	}
	for len(j.events) > 0 && j.events[0].Revision <= j.marks[0] {
		j.forgetOldest()
	}
	j.events, j.marks = append([]*Event(nil), j.events...), j.marks[1:]
}

// Close expires every cursor, once it has read what there is.
func (s *Store) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.journal.closed = true
	s.journal.wakeAll()
}
