package testbed

import "testing"

// Binary returns the path of the atoll under test, for a test that starts a whole fleet by itself.
func Binary(t testing.TB) string {
	t.Helper()
	admit(t, privateSlots)
	path, err := binary()
	must(t, err)
	return path
}
