// Package services carries out the Multi-Cluster Services API: a Service that one member exports
// is imported by all. What to write is decided in package plan.
//
// Each member has a session, with a queue and watches of its own. It posts the member's exports
// on a board in memory, and gives the member what the board then shows. No session waits for
// another, and nothing is stored on the hub.
package services

import (
	"context"
	"sync"
	"time"

	"k8s.io/klog/v2"

	"atoll.dev/atoll/internal/member"
)

// longestHold bounds how long an unjoin waits for a member's imports to be removed.
const longestHold = 30 * time.Second

// Set is the cluster set, for as long as one leader keeps it.
type Set struct {
	*API
	board   *board
	running sync.WaitGroup

	mu sync.Mutex
	// start runs a function until it is stopped, or the Set is. It is nil before Start.
	start   func(func(context.Context)) context.CancelFunc
	members map[string]*tenure
}

// tenure is one session's time.
type tenure struct {
	footing
	since time.Time
	stop  context.CancelFunc
	// after is closed once the session before has ended, and done once this one has too.
	after, done chan struct{}
}

// New returns a Set, which takes note of members at once but does nothing until Start.
func New(api *API) *Set {
	return &Set{API: api, board: newBoard(), members: map[string]*tenure{}}
}

// Start sets to work until ctx ends. The Set must have heard of every member
// by then: an exporter that it does not know is taken to have left.
func (s *Set) Start(ctx context.Context) {
	s.running.Go(func() { s.followAliases(ctx) })
	s.running.Go(func() { s.keepDefined(ctx) })

	s.mu.Lock()
	defer s.mu.Unlock()
	s.start = func(run func(context.Context)) context.CancelFunc {
		ctx, stop := context.WithCancel(ctx)
		s.running.Go(func() { run(ctx) })
		return stop
	}
	for name, t := range s.members {
		s.begin(name, t)
	}
}

// Wait returns once the Set has stopped.
func (s *Set) Wait() {
	s.running.Wait()
}

// SetMember takes a member's new state, or nil once its Cluster is gone.
func (s *Set) SetMember(name string, state *member.State) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := footing{role: departing}
	if state != nil {
		now = footingOf(state)
	}
	before := s.members[name]
	changed := before == nil || before.footing != now
	if changed && before != nil {
		before.stop()
	}
	s.board.setMember(name, state, now.role == inside)
	switch {
	case state == nil:
		delete(s.members, name)
	case changed:
		t := &tenure{footing: now, since: time.Now(), stop: func() {}, done: make(chan struct{})}
		if s.members[name] = t; s.start == nil {
			return
		}
		if before != nil {
			t.after = before.done
		}
		s.begin(name, t)
	}
}

func (s *Set) begin(name string, t *tenure) {
	t.stop = s.start(func(ctx context.Context) {
		defer close(t.done)
		if t.after != nil {
			<-t.after
		}
		if t.conn != nil && t.role != departing && s.options.Pause.Wait(ctx) == nil {
			newSession(s, name, t.footing).run(klog.NewContext(ctx, klog.FromContext(ctx).WithValues("cluster", name)))
		}
	})
}

// Holds reports whether a member's imports are still being removed, or may have to be.
func (s *Set) Holds(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.members[name]
	if t == nil || t.role != outside {
		return false
	}
	if s.options.Pause.On() {
		t.since = time.Now() // The removal has yet to have its time.
	}
	if time.Since(t.since) > longestHold {
		return false
	}
	select {
	case <-t.done:
		return !t.probed
	default:
		return true
	}
}
