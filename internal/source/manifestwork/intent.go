package manifestwork

import (
	"context"
	"slices"

	workv1 "open-cluster-management.io/api/work/v1"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/source/custody"
	"atoll.dev/atoll/internal/source/manifestwork/bundle"
)

// Intent implements engine.Source.
func (s *Source) Intent(ctx context.Context, key object.Key, last *binding.Record, _ bool) (intent *engine.Intent, err error) {
	if key.GroupKind() != works.GroupKind() {
		return nil, nil
	}
	work, err := custody.Get(s.works, key.Namespace, key.Name)
	switch {
	case err != nil:
		return nil, err
	case work.Object == nil:
		intent, err = work.Missing(ctx, last)
	case work.Deleting():
		intent, err = deleted(ctx, &work, last)
	default:
		return s.standing(ctx, &work, last)
	}
	if intent == nil && err == nil {
		s.notes.Forget(key)
	}
	return intent, err
}

func deleted(ctx context.Context, work *custody.Object, last *binding.Record) (*engine.Intent, error) {
	spec, err := custody.Spec[workv1.ManifestWorkSpec](work.Object)
	if err != nil {
		return nil, err
	}
	return bundle.Deleted(ctx, work, spec, last)
}

func (s *Source) standing(ctx context.Context, work *custody.Object, last *binding.Record) (*engine.Intent, error) {
	state := s.member(work.Namespace)
	if state != nil && !state.Probed {
		// Its kinds are not known yet.
		return nil, engine.ErrNotYet
	}
	if err := work.Hold(ctx); err != nil {
		return nil, err
	}
	n := s.notes.Open(work.Ref.Key())
	if !n.plan.serves(work.Object, state) {
		next, err := s.newPlan(ctx, work, state, last, n.plan)
		if err != nil {
			return nil, err
		}
		n.plan, n.intent = next, nil
	}
	if items := itemsOf(last); n.intent == nil || !slices.Equal(items, n.items) {
		intent, err := s.withReceipt(n.plan, items)
		if err != nil {
			return nil, err
		}
		n.intent, n.items = intent, items
	}
	s.needDefinition(state)
	return n.intent, nil
}
