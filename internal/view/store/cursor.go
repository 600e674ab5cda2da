package store

import (
	"context"

	"k8s.io/apimachinery/pkg/watch"

	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/view/item"
)

// mostAtOnce bounds a read, so that a reader that is behind is soon found to be.
const mostAtOnce = 1024

// ready is a channel that never blocks.
var ready = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

// Cursor reads a store's events in order, at its own pace. It serves one goroutine.
type Cursor struct {
	store *Store
	// backlog comes before the events after revision.
	backlog  []*Event
	revision uint64
}

// Follow returns a cursor over all that happens from now on.
func (s *Store) Follow() *Cursor {
	s.mu.Lock()
	defer s.mu.Unlock()
	return &Cursor{store: s, revision: s.journal.head}
}

// Next returns the next events, if any, and a channel that is closed once there may be more in a namespace, or given none in any.
func (c *Cursor) Next(namespace string) ([]*Event, <-chan struct{}, error) {
	if len(c.backlog) > 0 {
		events := c.backlog[:min(len(c.backlog), mostAtOnce)]
		c.backlog = c.backlog[len(events):]
		return events, ready, nil
	}
	c.backlog = nil
	c.store.mu.Lock()
	defer c.store.mu.Unlock()
	j := &c.store.journal
	events, err := j.since(c.revision)
	switch {
	case err != nil || j.closed && len(events) == 0:
		return nil, nil, ErrExpired
	case j.closed || len(events) > mostAtOnce:
		events = events[:min(len(events), mostAtOnce)]
		c.revision = events[len(events)-1].Revision
		return events, ready, nil
	}
	c.revision = j.head
	return events, j.change(namespace), nil
}

// Await waits until an object is at a member's version or a later one or, given none, is gone.
// The cursor must be older than the write that is awaited. It returns the revision of that very version, or zero.
func (c *Cursor) Await(ctx context.Context, key item.Key, memberVersion string) uint64 {
	switch current := c.store.Get(key); {
	case current == nil && memberVersion == "":
		return 0
	case current != nil && current.Version == memberVersion:
		return current.Revision
	}
	for {
		events, more, err := c.Next(key.Namespace)
		if err != nil {
			return 0
		}
		for _, e := range events {
			switch {
			case e.After == nil || e.After.Key != key:
			case e.After.Version == memberVersion:
				return e.Revision
			case object.Newer(e.After.Version, memberVersion), e.Gone && memberVersion == "":
				return 0
			}
		}
		select {
		case <-ctx.Done():
			return 0
		case <-more:
		}
	}
}

// Seen returns the event as a watcher with a query sees it. The item is nil if it sees nothing.
func (e *Event) Seen(q Query) (watch.EventType, *item.Item) {
	switch was, is := q.Picks(e.Before), q.Picks(e.left()); {
	case was && is && e.Before.Revision != e.After.Revision:
		return watch.Modified, e.After
	case is && !was:
		return watch.Added, e.After
	case was && e.Gone:
		return watch.Deleted, e.After
	case was && !is:
		return watch.Deleted, e.Before
	}
	return "", nil
}
