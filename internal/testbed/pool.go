package testbed

import (
	"sync"
	"testing"
)

// A pool lends members to one test at a time, and starts one only when none is idle.
type pool struct {
	args []string

	mu   sync.Mutex
	idle []*server
}

var (
	barePool = pool{args: []string{"sandbox", "member", "--bare"}}
	fullPool = pool{args: []string{"sandbox", "member"}}
)

func (p *pool) member(t testing.TB) *Member {
	t.Helper()
	admit(t, privateSlots)
	s, err := p.take()
	must(t, err)
	return p.lend(t, s)
}

func (p *pool) take() (*server, error) {
	p.mu.Lock()
	if len(p.idle) == 0 {
		p.mu.Unlock()
		s := &server{dir: newDir("member"), args: p.args}
		return s, s.start()
	}
	defer p.mu.Unlock()
	s := p.idle[0]
	p.idle = p.idle[1:]
	return s, nil
}

func (p *pool) lend(t testing.TB, s *server) *Member {
	t.Helper()
	t.Cleanup(func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if s.process.Running() {
			p.idle = append(p.idle, s)
		}
	})
	showLog(t, "a member", s.process)
	return linkedMember(t, s)
}
