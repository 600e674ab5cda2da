package workset

import (
	"context"
	"sync/atomic"
	"time"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
)

// Part is the source of one kind in a Group.
type Part interface {
	engine.Source
	engine.Plannable
	engine.Explainer
	engine.Listener
}

// Group is the engine's one Source for the API group that works and sets share.
type Group struct {
	Works Part
	// Sets is replaced before each term's engine runs.
	Sets atomic.Pointer[Part]
}

func (g *Group) partOf(key object.Key) Part {
	if key.Kind == workSets.Kind {
		return *g.Sets.Load()
	}
	return g.Works
}

// Intent implements engine.Source.
func (g *Group) Intent(ctx context.Context, key object.Key, last *binding.Record, required bool) (*engine.Intent, error) {
	return g.partOf(key).Intent(ctx, key, last, required)
}

// Report implements engine.Source.
func (g *Group) Report(ctx context.Context, outcome *engine.Outcome) (time.Duration, error) {
	return g.partOf(outcome.Record.Source.Key()).Report(ctx, outcome)
}

// Explain implements engine.Explainer.
func (g *Group) Explain(key object.Key, outcome *engine.Outcome) engine.Grounds {
	return g.partOf(key).Explain(key, outcome)
}

// Fork implements engine.Plannable.
func (g *Group) Fork(draft *mirror.Draft, wake func(queue.Priority, ...object.Key)) engine.Source {
	fork := &Group{Works: g.Works.Fork(draft, wake).(Part)}
	fork.Sets.Store(new((*g.Sets.Load()).Fork(draft, wake).(Part)))
	return fork
}

// SetMember implements engine.Listener.
func (g *Group) SetMember(name string, state *member.State) {
	g.Works.SetMember(name, state)
	(*g.Sets.Load()).SetMember(name, state)
}
