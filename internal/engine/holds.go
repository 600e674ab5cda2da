package engine

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/moment"
	"atoll.dev/atoll/internal/object"
)

// Hold is a batch of removals that waits for a person.
type Hold struct {
	Name  string
	Since time.Time
	// Causes counts the objects that each change would remove.
	Causes   map[string]int
	Clusters sets.Set[string]
	Sources  sets.Set[object.Key]
}

// ErrNoHold is the answer to the approval of a hold that does not exist, or has ended.
var ErrNoHold = errors.New("no such hold")

// Holds returns the removal guard's holds, in order of name.
func (e *Engine) Holds() []*Hold {
	e.mu.Lock()
	defer e.mu.Unlock()
	holds := map[string]*Hold{}
	e.eachRemoval(func(source object.Key, cluster string, r removals) {
		if r.Hold == "" {
			return
		}
		if holds[r.Hold] == nil {
			holds[r.Hold] = &Hold{Name: r.Hold, Causes: map[string]int{}, Clusters: sets.Set[string]{}, Sources: sets.Set[object.Key]{}}
		}
		hold := holds[r.Hold]
		hold.Since = moment.Earliest(hold.Since, r.Since)
		hold.Causes[r.Cause] += r.objects
		hold.Clusters.Insert(cluster)
		hold.Sources.Insert(source)
	})
	return slices.SortedFunc(maps.Values(holds), func(a, b *Hold) int { return strings.Compare(a.Name, b.Name) })
}

// Approve lets the removals of a hold go ahead, and returns once that is stored for every source that can be decided.
func (e *Engine) Approve(ctx context.Context, hold string) error {
	e.mu.Lock()
	sources := e.rule(
		func(mark binding.Deselection) bool { return mark.Hold == hold && hold != "" },
		func(binding.Deselection) *binding.Deselection { return nil },
	)
	e.mu.Unlock()
	if len(sources) == 0 {
		return ErrNoHold
	}
	return wait.PollUntilContextCancel(ctx, guardPoll, false, func(context.Context) (bool, error) {
		e.mu.Lock()
		defer e.mu.Unlock()
		sources = slices.DeleteFunc(sources, func(key object.Key) bool {
			for mark := range e.guard.marked[key] {
				if it := e.items[key]; !ptr.Equal(it.rulings.apply(&mark), &mark) {
					return it.failures >= quietFailures
				}
			}
			return true
		})
		return len(sources) == 0, nil
	})
}
