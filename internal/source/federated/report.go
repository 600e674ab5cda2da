package federated

import (
	"context"
	"errors"
	"reflect"
	"time"

	"atoll.dev/atoll/api/kubefed/core"
	api "atoll.dev/atoll/api/kubefed/federated"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/queue"
	"atoll.dev/atoll/internal/source/custody"
)

// Report implements engine.Source.
func (s *Source) Report(ctx context.Context, outcome *engine.Outcome) (time.Duration, error) {
	t, again, err := s.heed(ctx, outcome)
	if t == nil {
		return 0, err
	}
	if err := errors.Join(err, t.passOnRuling(ctx, outcome)); err != nil {
		return 0, err
	}
	collects := t.config.StatusCollection == core.Enabled
	due, wait := t.Due(outcome, t.ResourceVersion, collects)
	if again = custody.Sooner(again, wait); !due {
		return again, nil
	}
	if err := t.writeStatus(ctx, summary{Outcome: outcome, verdict: t.verdict, collects: collects}); err != nil {
		return 0, err
	}
	t.Told(outcome, t.ResourceVersion)
	return again, nil
}

// heed does the part of a report that bears on later intents. It returns no subject if there is nothing more to do.
func (s *Source) heed(ctx context.Context, outcome *engine.Outcome) (t *subject, again time.Duration, err error) {
	key := outcome.Record.Source.Key()
	if len(outcome.Record.Targets) == 0 || outcome.Intent.Frozen != "" {
		s.settle(key, false)
	}
	t, served, err := s.subject(key, outcome.Record)
	if !served {
		return nil, 0, nil
	}
	if err != nil || t.Object == nil || t.read == nil || !t.read.SameContent(&t.Meta) || t.UID != outcome.Record.Source.UID {
		// An outcome about an earlier edit is of no use, and the engine has been woken for this one.
		return nil, 0, err
	}
	again, now := t.reweigh(outcome)
	if now {
		s.options.Wake(queue.Routine, key)
	}
	return t, again, t.takeOver(ctx, outcome)
}

func (t *subject) passOnRuling(ctx context.Context, outcome *engine.Outcome) error {
	if t.ruling == nil {
		return nil
	}
	if outcome.Record.Rules.Divided {
		t.ruling.shares = outcome.Record.Targets
	}
	return t.tellPreference(ctx, t.ruling)
}

func (t *subject) writeStatus(ctx context.Context, s summary) error {
	// A status that cannot be read is replaced.
	stored, _ := custody.Status[api.Status](t.Object)
	if t.content != nil && len(s.Intent.Manifests) > 0 {
		s.warning = t.content.warning
	}
	status := s.status(t.Generation, *stored, time.Now())
	if reflect.DeepEqual(status, *stored) {
		return nil
	}
	return t.SetStatus(ctx, status)
}
