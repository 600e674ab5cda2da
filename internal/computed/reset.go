package computed

import (
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"atoll.dev/atoll/internal/object"
)

// Reset forgets every outcome, as a restart would, and tells all watches to list again.
func (b *Board) Reset() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.entries, b.named = map[object.Key]*entry{}, map[string]sets.Set[object.Key]{}
	b.version = max(b.version+2, uint64(time.Now().UnixMicro())) //nolint:gosec // After 1970.
	b.journal, b.horizon, b.weight = nil, b.version, 0
	close(b.moved)
	b.moved = make(chan struct{})
}
