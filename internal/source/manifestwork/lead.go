package manifestwork

import (
	"context"
	"sync"

	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
)

// term is what a Source has only while its replica leads.
type term struct {
	// reservations and definitions hold the clusters that may lack a namespace, or the kind of receipts.
	reservations, definitions *queue.Queue
	reserveNow                func(cluster string)
}

// Lead starts what writes of its own accord, which it adds to tasks, until ctx ends. It may then be called again.
func (s *Source) Lead(ctx context.Context, tasks *sync.WaitGroup) {
	t := &term{reservations: queue.New(), definitions: queue.New()}
	t.reserveNow = func(cluster string) {
		if key := clusters.Key("", cluster); s.reserve(ctx, key) > 0 {
			t.reservations.Add(queue.Routine, key)
		}
	}
	s.notes.Reset()
	s.term.Store(t)
	s.works.Each(func(work *object.Object) { s.options.Wake(queue.Backlog, works.Key(work.Namespace, work.Name)) })
	tasks.Go(func() { t.definitions.Run(ctx, definers, s.define) })
	tasks.Go(func() {
		t.reservations.Run(ctx, 1, s.reserve)
		s.term.CompareAndSwap(t, nil)
	})

	s.mu.Lock()
	defer s.mu.Unlock()
	for name := range s.members {
		t.reservations.Add(queue.Backlog, clusters.Key("", name))
	}
}
