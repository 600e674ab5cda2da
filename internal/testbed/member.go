package testbed

import (
	"slices"
	"strings"
	"sync"
	"testing"
)

// A Member is a sandbox cluster. The test reaches it directly, and hubs reach it through its Link.
type Member struct {
	*API
	// Link is nil on the shared fleet, where no test may disturb it.
	Link *Link
	// Agent is nil unless the member pulls, and on the shared fleet.
	Agent *Agent

	server *server
	writes *writeLog
	seen   int // how many of the writes are forgotten
}

// NewMember returns a bare member for this test alone: an API server without controllers, on which
// the test writes status itself. Earlier tests, with other hubs, may have left objects on it.
func NewMember(t testing.TB) *Member {
	t.Helper()
	return barePool.member(t)
}

// NewFullMember is like NewMember, but the member runs controllers, a scheduler and simulated nodes.
func NewFullMember(t testing.TB) *Member {
	t.Helper()
	return fullPool.member(t)
}

// Discard ends the member with the test, which is to leave more on it than later ones should meet.
func (m *Member) Discard() { m.t.Cleanup(m.server.process.Kill) }

// Again returns the same member behind a new link, for a second hub or a second address.
func (m *Member) Again() *Member {
	m.t.Helper()
	return linkedMember(m.t, m.server)
}

func linkedMember(t testing.TB, s *server) *Member {
	t.Helper()
	link, err := newLink(s)
	must(t, err)
	t.Cleanup(link.close)
	return &Member{API: Connect(t, s.kubeconfig()), Link: link, server: s, writes: &link.writes}
}

// Writes returns the write requests that hubs have sent to the member since ForgetWrites.
// On the shared fleet it returns those whose path or body mentions the test's namespace.
func (m *Member) Writes() []Write {
	return slices.DeleteFunc(m.writes.all()[m.seen:], func(w Write) bool {
		return m.Link == nil && !strings.Contains(w.Path+w.Body, m.Namespace)
	})
}

// ForgetWrites makes Writes start afresh.
func (m *Member) ForgetWrites() { m.seen = len(m.writes.all()) }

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
		return newServer(p.args...)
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
