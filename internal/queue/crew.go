package queue

import (
	"context"
	"sync"
	"time"

	"atoll.dev/atoll/internal/object"
)

// crew is the workers of one queue. It grows with the work and shrinks to one at rest,
// since each of a thousand members has a queue, and a goroutine keeps its stack.
type crew struct {
	queue   *Queue
	most    int
	work    func(context.Context, object.Key) time.Duration
	running sync.WaitGroup

	mu sync.Mutex
	// idle are those of all that wait for a key, or are about to.
	all, idle int
}

// hire makes sure that a worker waits for the next key, if there may be one more.
func (c *crew) hire(ctx context.Context) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.idle == 0 && c.all < c.most {
		c.all++
		c.idle++
		c.running.Go(func() { c.serve(ctx) })
	}
}

func (c *crew) serve(ctx context.Context) {
	for {
		key, stopped := c.queue.keys.Get()
		if stopped {
			return
		}
		c.mu.Lock()
		c.idle--
		c.mu.Unlock()
		c.hire(ctx)

		if delay := c.work(ctx, key); delay > 0 {
			c.queue.AddAfter(delay, Routine, key)
		}
		c.queue.keys.Done(key)
		if !c.stays() {
			return
		}
	}
}

// stays reports whether a worker that has finished is still needed.
func (c *crew) stays() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.idle > 0 {
		c.all--
		return false
	}
	c.idle++
	return true
}
