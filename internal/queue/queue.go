// Package queue runs a function for keys that need attention, most urgent first.
// A key is never worked on twice at once, and one added many times is worked on once.
package queue

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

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
	keys priorityqueue.PriorityQueue[object.Key]
}

// New returns a queue, which must be Run.
func New() *Queue {
	// An unnamed queue keeps no metrics, and so no timer.
	return &Queue{keys: priorityqueue.New[object.Key]("")}
}

// Add asks for work on keys. It does not block.
func (q *Queue) Add(priority Priority, keys ...object.Key) {
	q.AddAfter(0, priority, keys...)
}

// AddAfter asks for work on keys after a delay, unless it is asked for sooner.
func (q *Queue) AddAfter(delay time.Duration, priority Priority, keys ...object.Key) {
	q.keys.AddWithOpts(priorityqueue.AddOpts{After: delay, Priority: new(int(priority))}, keys...)
}

// Run calls work from up to so many goroutines until ctx ends. If work returns a delay,
// its key comes up again after that delay at the latest.
func (q *Queue) Run(ctx context.Context, workers int, work func(context.Context, object.Key) time.Duration) {
	c := &crew{queue: q, most: workers, work: work}
	c.hire(ctx)
	<-ctx.Done()
	q.keys.ShutDown()
	c.running.Wait()
}

// Backoff returns the delay after a number of failures in a row: first, doubling up to most.
func Backoff(failures int, first, most time.Duration) time.Duration {
	return min(first<<min(max(failures-1, 0), 20), most)
}
