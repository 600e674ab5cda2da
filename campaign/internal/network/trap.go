package network

import (
	"context"
	"slices"
	"sync"
)

// A Trap springs on one write of type W.
type Trap[W any] struct {
	// Takes picks the writes that count, or is nil for all. The first Skip of them pass.
	Takes func(W) bool
	Skip  int
	// Spring may call forward at any time, or never. It returns whether the sender gets the answer.
	Spring func(write W, forward func()) (answer bool)
}

// Traps are those that lie in wait on one path. The zero value has none.
type Traps[W any] struct {
	mu  sync.Mutex
	set []*setTrap[W]
}

type setTrap[W any] struct {
	Trap[W]
	sprung chan struct{}
}

// Set returns true once the trap has sprung, or false if ctx ends before it does.
func (t *Traps[W]) Set(ctx context.Context, trap Trap[W]) bool {
	s := &setTrap[W]{trap, make(chan struct{})}
	t.mu.Lock()
	t.set = append(t.set, s)
	t.mu.Unlock()
	select {
	case <-s.sprung:
		return true
	case <-ctx.Done():
	}
	if t.take(func(other *setTrap[W]) bool { return other == s }) != nil {
		return false
	}
	<-s.sprung
	return true
}

// Pass takes a write past the traps, and reports whether its sender gets the answer. A write springs one trap at most.
func (t *Traps[W]) Pass(write W, forward func()) bool {
	s := t.take(func(s *setTrap[W]) bool {
		if s.Takes != nil && !s.Takes(write) {
			return false
		}
		s.Skip--
		return s.Skip < 0
	})
	if s == nil {
		forward()
		return true
	}
	defer close(s.sprung)
	return s.Spring(write, forward)
}

func (t *Traps[W]) take(due func(*setTrap[W]) bool) *setTrap[W] {
	t.mu.Lock()
	defer t.mu.Unlock()
	i := slices.IndexFunc(t.set, due)
	if i < 0 {
		return nil
	}
	s := t.set[i]
	t.set = slices.Delete(t.set, i, i+1)
	return s
}
