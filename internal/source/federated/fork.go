package federated

import (
	"context"
	"maps"
	"time"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
)

// fork is a Source that works on a draft of the hub.
type fork struct{ *Source }

// retype is the key of no object. A fork has the engine bring it up when a type config has changed.
var retype = keyOf("", "", "")

// Fork implements engine.Plannable.
func (s *Source) Fork(draft *mirror.Draft, wake func(queue.Priority, ...object.Key)) engine.Source {
	f := New(s.scope)
	f.hub, f.options, f.start = draft.Client(), Options{Renderer: s.options.Renderer, Wake: wake}, func(func(context.Context)) {}
	f.fleet.Store(s.fleet.Load())
	f.leading.Store(true)
	f.households.byNamespace = s.households.clone()
	s.mu.RLock()
	f.types = s.types
	s.mu.RUnlock()

	f.namespaces = draft.Fork(s.namespaces, either(f.namespaceChanged))
	f.preferences = draft.Fork(s.preferences, either(f.preferenceChanged))
	f.typeConfigs = draft.Fork(s.typeConfigs, func(_, _ *object.Object) { wake(queue.First, retype) })
	for kind, m := range s.allWatches() {
		f.watches[kind] = draft.Fork(m, func(before, after *object.Object) { f.changed(m.Resource, before, after) })
	}
	return fork{f}
}

func (f fork) Intent(ctx context.Context, key object.Key, last *binding.Record, required bool) (*engine.Intent, error) {
	if key == retype {
		f.loadTypes()
		return nil, nil
	}
	return f.Source.Intent(ctx, key, last, required)
}

func (f fork) Report(ctx context.Context, outcome *engine.Outcome) (time.Duration, error) {
	_, again, err := f.heed(ctx, outcome)
	return again, err
}

func (h *households) clone() map[string]*household {
	h.mu.Lock()
	defer h.mu.Unlock()
	clone := make(map[string]*household, len(h.byNamespace))
	for namespace, home := range h.byNamespace {
		clone[namespace] = &household{all: maps.Clone(home.all), unsettled: maps.Clone(home.unsettled)}
	}
	return clone
}
