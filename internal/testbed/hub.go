package testbed

import (
	"os"
	"testing"

	"atoll.dev/atoll/internal/testbed/child"
)

// A Hub is a running atoll serve.
type Hub struct {
	*API
	// DataDir is the hub's data folder, and Address its HOST:PORT. Both outlast a restart.
	DataDir, Address string

	server *server
	shared bool
}

// NewHub starts a hub without members for this test alone, and creates the
// test's namespace on it. The flags are added to those of atoll serve.
func NewHub(t testing.TB, flags ...string) *Hub {
	t.Helper()
	return OpenHub(t, newDir("hub"), flags...)
}

// OpenHub is like NewHub, on a data folder that may be there already, and at a new address.
func OpenHub(t testing.TB, folder string, flags ...string) *Hub {
	t.Helper()
	admit(t, privateSlots)
	s, err := startHub(folder, flags...)
	must(t, err)
	return ownHub(t, s)
}

func startHub(folder string, flags ...string) (*server, error) {
	s := &server{dir: folder, address: child.FreeAddress()}
	s.args = append([]string{"serve", "--listen", s.address}, flags...)
	return s, s.start()
}

func ownHub(t testing.TB, s *server) *Hub {
	t.Helper()
	t.Cleanup(func() {
		s.process.Kill()
		_ = os.RemoveAll(s.dir)
	})
	return newHub(t, s)
}

func newHub(t testing.TB, s *server) *Hub {
	t.Helper()
	showLog(t, "the hub", s.process)
	h := &Hub{API: Connect(t, s.kubeconfig()), DataDir: s.dir, Address: s.address, server: s}
	h.name = "the hub"
	h.CreateNamespace()
	return h
}

// Atoll runs a command against the hub, in the test's namespace, and returns its standard output.
func (h *Hub) Atoll(args ...string) string {
	h.t.Helper()
	out, err := h.TryAtoll(args...)
	if err != nil {
		h.t.Fatalf("%s%v", out, err)
	}
	return out
}

// TryAtoll is like Atoll, but returns what [TryRun] does.
func (h *Hub) TryAtoll(args ...string) (string, error) {
	return tryAtoll(h.Kubeconfig, args...)
}

// Join runs atoll join through the member's link, with any further flags.
// In a test whose members [Pull] it gives the flags to atoll token instead, and starts an agent.
func (h *Hub) Join(name string, m *Member, flags ...string) string {
	h.t.Helper()
	h.mustBePrivate()
	if m.name = name; pulls(h.t) {
		agent, err := joinByAgent(h.server, name, m.Link, flags...)
		must(h.t, err)
		m.Agent = agent.lend(h.t)
		return ""
	}
	return h.Atoll(append(joinArgs(name, m.Link), flags...)...)
}

func joinArgs(name string, link *Link) []string {
	return []string{"join", name, "--member-kubeconfig", link.Kubeconfig}
}

// Process returns the hub's latest process, for its log and its id.
func (h *Hub) Process() *child.Process { return h.server.process }

// Stop sends SIGTERM, and fails the test unless the hub exits with code 0.
func (h *Hub) Stop() {
	h.t.Helper()
	h.mustBePrivate()
	if err := h.Process().Stop(); err != nil {
		h.t.Fatalf("the hub did not stop cleanly: %v", err)
	}
}

// Kill ends the hub as kill -9 does.
func (h *Hub) Kill() {
	h.t.Helper()
	h.mustBePrivate()
	h.Process().Kill()
}

// Restart stops the hub if it is running, starts it again and waits until it is ready.
func (h *Hub) Restart() {
	h.t.Helper()
	if h.Process().Running() {
		h.Stop()
	}
	must(h.t, h.server.start())
	showLog(h.t, "the restarted hub", h.Process())
}

func (h *Hub) mustBePrivate() {
	h.t.Helper()
	if h.shared {
		h.t.Fatal("this would disturb other tests on the shared fleet: use testbed.Private")
	}
}
