package engine

import (
	"context"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"atoll.dev/atoll/internal/object"
)

const catchUpPoll = 10 * time.Millisecond

// CatchUp returns once the engine has decided on all that it had been told before the call, or ctx has ended.
func (e *Engine) CatchUp(ctx context.Context) error {
	var owed map[object.Key]debt
	return wait.PollUntilContextCancel(ctx, catchUpPoll, true, func(context.Context) (bool, error) {
		e.mu.Lock()
		defer e.mu.Unlock()
		if owed == nil {
			owed = e.debts()
		}
		maps.DeleteFunc(owed, func(key object.Key, d debt) bool { return e.items[key] != d.item || d.item.rethinks >= d.rethinks })
		return len(owed) == 0, nil
	})
}

// debt is the count of rethinks at which a source will have heard all that it has been told.
type debt struct {
	item     *item
	rethinks int
}

// debts leaves out the sources that keep failing. It needs the engine's lock.
func (e *Engine) debts() map[object.Key]debt {
	owed := map[object.Key]debt{}
	for key, it := range e.items {
		rethinks := it.rethinks
		// A source whose round has been put off is not stale yet.
		for _, owes := range []bool{it.busy, it.stale || it.round != e.rounds.asked} {
			if owes {
				rethinks++
			}
		}
		if rethinks > it.rethinks && !it.faulty {
			owed[key] = debt{it, rethinks}
		}
	}
	return owed
}
