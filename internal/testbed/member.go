package testbed

import "testing"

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
