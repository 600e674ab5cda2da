package workset

import (
	"context"
	"time"

	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
	"atoll.dev/atoll/internal/registry"
)

// Fork implements engine.Plannable.
func (s *Source) Fork(draft *mirror.Draft, wake func(queue.Priority, ...object.Key)) engine.Source {
	fork := newSource(Options{Renderer: s.options.Renderer, Wake: wake, Recheck: func(string) {}, Works: registry.NewWorkShelf()})
	fork.sets, fork.decider = draft.Fork(s.sets, fork.setChanged), s.decider.Fork(draft, fork.decisionsChanged)
	s.mu.Lock()
	defer s.mu.Unlock()
	for namespace, within := range s.within {
		fork.within[namespace] = within.Clone()
	}
	return forked{fork}
}

type forked struct{ *Source }

func (forked) Report(context.Context, *engine.Outcome) (time.Duration, error) { return 0, nil }
