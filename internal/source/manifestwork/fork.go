package manifestwork

import (
	"context"
	"maps"
	"time"

	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
)

// Fork implements engine.Plannable. A source that never leads writes nothing but finalizers.
func (s *Source) Fork(draft *mirror.Draft, wake func(queue.Priority, ...object.Key)) engine.Source {
	fork := New()
	fork.options, fork.hub = Options{Renderer: s.options.Renderer, Wake: wake, Recheck: func(string) {}}, draft.Client()
	fork.works = draft.Fork(s.works, fork.workChanged)
	s.mu.Lock()
	defer s.mu.Unlock()
	fork.members = maps.Clone(s.members)
	return forked{fork}
}

type forked struct{ *Source }

func (forked) Report(context.Context, *engine.Outcome) (time.Duration, error) { return 0, nil }

// Explain implements engine.Explainer.
func (*Source) Explain(key object.Key, _ *engine.Outcome) engine.Grounds {
	return engine.Grounds{Summary: "goes to the cluster that its namespace is named after", Cluster: func(name string) engine.Reason {
		if name == key.Namespace {
			return engine.Reason{Field: "metadata.namespace", Detail: "is the work's cluster"}
		}
		return engine.Reason{Field: "metadata.namespace", Detail: "is not the work's cluster"}
	}}
}
