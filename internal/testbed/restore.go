package testbed

import (
	"testing"

	"atoll.dev/atoll/internal/testbed/child"
)

// OpenHub is like NewHub, on a data folder that is there already, and at a new address.
func OpenHub(t testing.TB, folder string, flags ...string) *Hub {
	t.Helper()
	admit(t, privateSlots)
	s := &server{dir: folder, args: append([]string{"serve", "--listen", child.FreeAddress()}, flags...)}
	must(t, s.start())
	return ownHub(t, s)
}
