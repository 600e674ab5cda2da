package testbed

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"atoll.dev/atoll/internal/testbed/child"
)

// binary returns the path of $ATOLL_BINARY, or else of a binary built from this tree.
var binary = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("ATOLL_BINARY"); path != "" {
		return filepath.Abs(path)
	}
	return child.BuildAtoll(context.Background(), group.Dir)
})

// Binary returns the path of the atoll under test, for a test that starts a whole fleet by itself.
func Binary(t testing.TB) string {
	t.Helper()
	admit(t, privateSlots)
	path, err := binary()
	must(t, err)
	return path
}
