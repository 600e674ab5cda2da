// Package queue runs a function for keys that need attention, most urgent first.
// A key is never worked on twice at once, and one added many times is worked on once.
//
// Each of a thousand members has a queue, so one at rest holds no worker and no timer.
package queue

import (
	"container/list"
	"slices"
	"sync"
	"time"

	"atoll.dev/atoll/internal/object"
)

// Priority orders the keys that are due.
type Priority int

const (
	// Backlog is work for many objects at once: a start, a changed policy, a member that joined.
	Backlog Priority = iota
	// Routine is a new object, or news from a member.
	Routine
	// Fresh is a user's edit.
	Fresh
	// First is something that other objects wait for.
	First
)

// Queue is safe for concurrent use.
type Queue struct {
	mu    sync.Mutex
	items map[object.Key]*item
	// lines hold, for each priority, the items that are due and not being worked on, oldest first.
	lines [First + 1]list.List
	crew  *crew // set by Run
	// gathering is set by Gather, and ended once Run has.
	gathering, ended bool
}

// item is a key that is asked for, being worked on, or both.
type item struct {
	key      object.Key
	priority Priority
	// An item that is asked for is due, or else has a timer that makes it so at some time.
	due   bool
	timer *time.Timer
	at    time.Time
	place *list.Element // in its line
	busy  bool
}

// New returns a queue, which keeps its keys until it is Run.
func New() *Queue {
	return &Queue{items: map[object.Key]*item{}}
}

// Add asks for work on keys. It does not block.
func (q *Queue) Add(priority Priority, keys ...object.Key) {
	q.AddAfter(0, priority, keys...)
}

// AddAfter asks for work on keys after a delay. A key that is asked for already gets the
// sooner of the two times and the higher of the two priorities.
func (q *Queue) AddAfter(delay time.Duration, priority Priority, keys ...object.Key) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.gathering {
		// The keys often come from a map, and the same work must be done in the same order.
		delay, priority, keys = 0, Backlog, slices.SortedFunc(slices.Values(keys), object.Key.Compare)
	}
	for _, key := range keys {
		q.add(delay, priority, key)
	}
}

func (q *Queue) add(delay time.Duration, priority Priority, key object.Key) {
	if q.ended {
		return
	}
	it := q.items[key]
	if it == nil {
		it = &item{key: key}
		q.items[key] = it
	}
	if priority > it.priority {
		q.leaveLine(it)
		it.priority = priority
	}
	if it.due || delay <= 0 {
		q.makeDue(it)
	} else if at := time.Now().Add(delay); it.timer == nil || at.Before(it.at) {
		q.makeDueAt(it, at)
	}
}

func (q *Queue) makeDueAt(it *item, at time.Time) {
	it.stopTimer()
	it.at = at
	it.timer = time.AfterFunc(time.Until(at), func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		// A timer may fire while it is being stopped.
		if it.timer != nil && it.at.Equal(at) {
			q.makeDue(it)
		}
	})
}

func (q *Queue) makeDue(it *item) {
	it.stopTimer()
	if it.due = true; it.place == nil && !it.busy {
		it.place = q.lines[it.priority].PushBack(it)
		q.hire()
	}
}

func (it *item) stopTimer() {
	if it.timer != nil {
		it.timer.Stop()
		it.timer = nil
	}
}

func (q *Queue) leaveLine(it *item) {
	if it.place != nil {
		q.lines[it.priority].Remove(it.place)
		it.place = nil
	}
}

// take returns the most urgent item, which is busy until it is put down, or nil.
func (q *Queue) take() *item {
	for priority := First; priority >= Backlog; priority-- {
		if front := q.lines[priority].Front(); front != nil {
			it := front.Value.(*item)
			q.leaveLine(it)
			it.priority, it.due, it.busy = Backlog, false, true
			return it
		}
	}
	return nil
}

func (q *Queue) putDown(it *item) {
	switch it.busy = false; {
	case it.due:
		q.makeDue(it)
	case it.timer == nil:
		delete(q.items, it.key)
	}
}

// Backoff returns the delay after a number of failures in a row: first, doubling up to most.
func Backoff(failures int, first, most time.Duration) time.Duration {
	return min(first<<min(max(failures-1, 0), 20), most)
}
