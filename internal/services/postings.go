package services

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
	"atoll.dev/atoll/internal/services/plan"
)

// as lets a session change its member's seat. One that was stopped has no more say.
func (b *board) as(ctx context.Context, cluster string, change func(*seat)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if s := b.seats[cluster]; s != nil && ctx.Err() == nil {
		change(s)
	}
}

// listen has the keys of the imports that may have changed put in a queue, or in none.
func (b *board) listen(ctx context.Context, cluster string, q *queue.Queue, remembered map[string][]object.Key) {
	b.as(ctx, cluster, func(s *seat) {
		s.queue, s.imports, s.remembered = q, map[types.NamespacedName]*outcome{}, remembered
	})
}

// blind takes note that none of a member's exports can be seen. They stand as they were.
func (b *board) blind(ctx context.Context, cluster, why string) {
	b.as(ctx, cluster, func(*seat) {
		b.lose(cluster, time.Now(), why)
		b.recount(cluster)
	})
}

// list takes the whole list of a member's exports, and reports whether they were out of sight.
func (b *board) list(ctx context.Context, cluster string, services sets.Set[types.NamespacedName]) (wasBlind bool) {
	b.as(ctx, cluster, func(s *seat) {
		if s.exports == nil {
			s.exports = map[types.NamespacedName]*posting{}
			b.wakeFor(cluster)
		}
		for service := range s.exports {
			if !services.Has(service) {
				b.unlist(cluster, service)
				b.wake(importKey(service))
			}
		}
		for service := range services {
			if s.exports[service] == nil {
				b.enlist(cluster, service)
			}
		}
		wasBlind, s.blind = !s.blind.since.IsZero(), blindness{}
		b.recount(cluster)
	})
	return wasBlind
}

// post takes what came of reading an export that was listed.
func (b *board) post(ctx context.Context, cluster string, export *object.Object, reading plan.Reading) {
	b.as(ctx, cluster, func(s *seat) {
		service := nameOf(export)
		p := s.exports[service]
		if p == nil {
			return
		}
		if p.export == nil || p.Offer != reading.Offer || !p.blind.since.IsZero() {
			b.wake(importKey(service))
		} else {
			s.wake(importKey(service))
		}
		*p = posting{export: export, Reading: reading}
	})
}

// blur takes note that one export cannot be read. It stands as it was.
func (b *board) blur(ctx context.Context, cluster string, service types.NamespacedName, why string) {
	b.as(ctx, cluster, func(s *seat) {
		if p := s.exports[service]; p != nil && p.blind.extend(time.Now(), why) {
			b.wake(importKey(service))
		}
	})
}

// note takes the state of a member's import, or nil if it is to have none.
func (b *board) note(ctx context.Context, cluster string, service types.NamespacedName, o *outcome) {
	b.as(ctx, cluster, func(s *seat) {
		if delete(s.imports, service); o != nil {
			s.imports[service] = o
		}
	})
}
