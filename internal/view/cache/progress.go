package cache

import (
	"context"
	"time"

	"atoll.dev/atoll/internal/object"
)

// progress is how far a feed has got in its member's versions. The feed's lock guards it.
type progress struct {
	// reached is a version up to which the store has every change.
	reached string
	// idle is since when the watch has been open with nothing to read, and is zero at any other time.
	idle time.Time
	// moved is nil unless somebody waits.
	moved chan struct{}
}

func (p *progress) wake() {
	if p.moved != nil {
		close(p.moved)
		p.moved = nil
	}
}

// note records a reader's progress, unless it has been stopped.
func (f *feed) note(ctx context.Context, reached string, idle time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if ctx.Err() == nil {
		f.reached, f.idle = reached, idle
		f.wake()
	}
}

// reach waits until the feed has a version of which its member told at some time, or is blind.
//
// A member's version also moves with writes to other kinds, and a watch cannot be asked for a
// bookmark. So a watch that stays idle for the grace is taken to have nothing more to bring.
func (f *feed) reach(ctx context.Context, wanted string, told time.Time, grace time.Duration) error {
	for {
		moved, quiet := f.lacks(wanted, told, grace)
		if moved == nil {
			return nil
		}
		select {
		case <-moved:
		case <-quiet:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// lacks returns what reach must wait for, or nil.
func (f *feed) lacks(wanted string, told time.Time, grace time.Duration) (moved <-chan struct{}, quiet <-chan time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.blind != nil || !object.Newer(wanted, f.reached) {
		return nil, nil
	}
	if !f.idle.IsZero() {
		left := grace - min(time.Since(told), time.Since(f.idle))
		if left <= 0 {
			f.reached = wanted
			return nil, nil
		}
		quiet = time.After(left)
	}
	if f.moved == nil {
		f.moved = make(chan struct{})
	}
	return f.moved, quiet
}
