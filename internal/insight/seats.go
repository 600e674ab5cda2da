package insight

import (
	"context"
	"sync"
)

// plansAtOnce bounds the memory and the cores that plans take from delivery.
const plansAtOnce = 2

// seats lets a few plans be worked on at once, and only one of each user's, so that nobody keeps the others waiting.
type seats struct {
	taken chan struct{}
	// users has a channel for each that has a seat or is in line for one. It is closed when that user is done.
	users sync.Map
}

func newSeats() *seats {
	return &seats{taken: make(chan struct{}, plansAtOnce)}
}

// take waits for a seat, unless ctx ends first.
func (s *seats) take(ctx context.Context, user string) (leave func(), err error) {
	done := make(chan struct{})
	for {
		earlier, busy := s.users.LoadOrStore(user, done)
		if !busy {
			break
		}
		select {
		case <-earlier.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	leaveLine := func() {
		s.users.Delete(user)
		close(done)
	}
	select {
	case s.taken <- struct{}{}:
		return func() {
			<-s.taken
			leaveLine()
		}, nil
	case <-ctx.Done():
		leaveLine()
		return nil, ctx.Err()
	}
}
