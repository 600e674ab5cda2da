package queue

import (
	"context"
	"sync"
	"time"

	"atoll.dev/atoll/internal/object"
)

// crew is the workers of a queue, whose lock guards it. A worker leaves once nothing is due.
type crew struct {
	work      func(object.Key) time.Duration
	vacancies int
	running   sync.WaitGroup
}

// Run calls work from up to so many goroutines until ctx ends. If work returns a delay,
// its key comes up again after that delay at the latest.
func (q *Queue) Run(ctx context.Context, workers int, work func(context.Context, object.Key) time.Duration) {
	c := &crew{vacancies: workers, work: func(key object.Key) time.Duration {
		if ctx.Err() != nil {
			return 0
		}
		return work(ctx, key)
	}}
	q.mu.Lock()
	q.crew = c
	for range min(workers, len(q.items)) {
		q.hire()
	}
	q.mu.Unlock()

	<-ctx.Done()
	q.end()
	c.running.Wait()
}

// end drops every key, present and future.
func (q *Queue) end() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.ended = true
	for _, it := range q.items {
		it.stopTimer()
		q.leaveLine(it)
		it.due = false
	}
	clear(q.items)
}

func (q *Queue) hire() {
	if c := q.crew; c != nil && c.vacancies > 0 {
		c.vacancies--
		c.running.Go(func() { q.serve(c) })
	}
}

func (q *Queue) serve(c *crew) {
	q.mu.Lock()
	for it := q.take(); it != nil; it = q.take() {
		q.mu.Unlock()
		delay := c.work(it.key)
		q.mu.Lock()
		if delay > 0 {
			q.add(delay, Routine, it.key)
		}
		q.putDown(it)
	}
	c.vacancies++
	q.mu.Unlock()
}

// Gather is an alternative to Run, for a caller that does the work itself on one goroutine, and must know
// when none is left. Next then returns each added key in turn, whatever its priority and delay.
func (q *Queue) Gather() (next func() (object.Key, bool)) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.gathering = true
	return func() (object.Key, bool) {
		q.mu.Lock()
		defer q.mu.Unlock()
		it := q.take()
		if it == nil {
			return object.Key{}, false
		}
		q.putDown(it)
		return it.key, true
	}
}
