package engine

import (
	"maps"
	"slices"

	"atoll.dev/atoll/internal/queue"
)

// SetPaused forbids every write to members, or allows them again. A paused engine
// still decides and looks, so each copy that it would change says so.
func (e *Engine) SetPaused(paused bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.paused = paused
	e.wake(queue.Backlog, slices.Collect(maps.Keys(e.items))...)
}
