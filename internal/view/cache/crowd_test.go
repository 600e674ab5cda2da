package cache

import (
	"testing"

	"atoll.dev/atoll/internal/view/item"
)

func TestACrowdLeavesAListEnoughPagesToFillAStore(t *testing.T) {
	c := newCrowd()
	for range mostInFlight {
		c.join()
	}
	const room = 256 << 20 // as in docs/limits.md
	if listed := maxPages * c.pageSize() * new(item.Item).Weight(); listed < room {
		t.Errorf("a list is cut off at %d bytes of the lightest objects, want at least %d", listed, room)
	}
}
