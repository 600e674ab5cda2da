package workset

import (
	"context"
	"slices"
	"time"

	workv1alpha1 "open-cluster-management.io/api/work/v1alpha1"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/source/custody"
	"atoll.dev/atoll/internal/source/manifestwork/bundle"
)

// Intent implements engine.Source.
func (s *Source) Intent(ctx context.Context, key object.Key, last *binding.Record, _ bool) (intent *engine.Intent, err error) {
	set, err := custody.Get(s.sets, key.Namespace, key.Name)
	switch {
	case err != nil:
		return nil, err
	case set.Object == nil:
		intent, err = set.Missing(ctx, last)
	case set.Deleting():
		intent, err = deleted(ctx, &set, last)
	default:
		return s.standing(ctx, &set, last)
	}
	if intent == nil && err == nil {
		s.forget(key)
	}
	return intent, err
}

func deleted(ctx context.Context, set *custody.Object, last *binding.Record) (*engine.Intent, error) {
	spec, err := specOf(set.Object)
	if err != nil {
		return nil, err
	}
	intent, err := bundle.Deleted(ctx, set, &spec.ManifestWorkTemplate, last)
	if intent != nil {
		// In the background the record takes over the decision, so that the set can go at once.
		intent.Rules, intent.Gone = custody.Released(intent.Rules), intent.Gone || spec.CascadeDeletionPolicy != workv1alpha1.Foreground
	}
	return intent, err
}

func (s *Source) standing(ctx context.Context, set *custody.Object, last *binding.Record) (*engine.Intent, error) {
	if err := set.Hold(ctx); err != nil {
		return nil, err
	}
	n := s.notes.Open(set.Ref.Key())
	refs := n.refs
	if !n.plan.Stands(set.Object) {
		spec, err := specOf(set.Object)
		if err != nil {
			return nil, err
		}
		refs = spec.PlacementRefs
	}
	l, err := s.layOut(ctx, set.Namespace, refs, last)
	if err != nil {
		return nil, err
	}
	if finder := newFinder(s.states(l), last); !n.plan.Stands(set.Object) || !finder.agrees(n.kinds) {
		plan, err := s.newPlan(ctx, set, finder, last, n.plan)
		if err != nil {
			return nil, err
		}
		n.refs, n.plan, n.kinds, n.intent, n.written = refs, plan, finder.found, nil, time.Time{}
	}
	if n.intent == nil || !l.equal(n.layout) {
		n.layout, n.intent = l, n.intend(l)
		n.sights.narrow(l)
	}
	return n.intent, nil
}

func (s *Source) states(l *layout) (states []*member.State) {
	for _, lane := range l.lanes {
		for _, cluster := range lane.clusters {
			if state := s.decider.Member(cluster); state != nil {
				states = append(states, state)
			}
		}
	}
	return states
}

func (s *Source) newPlan(ctx context.Context, set *custody.Object, f *finder, last *binding.Record, before *bundle.Plan) (*bundle.Plan, error) {
	spec, err := specOf(set.Object)
	if err != nil {
		return nil, err
	}
	template := &spec.ManifestWorkTemplate
	plan, err := bundle.New(ctx, bundle.Input{
		Owner: set, Spec: template, Lookup: f.lookup, Renderer: s.options.Renderer, Last: last, Before: before,
		// Admission has asked for no grant.
		NamespacedOnly: template.Executor == nil && bundle.Confined(template, set.Namespace),
	})
	if err != nil || !plan.LacksKind() || len(f.members) == 0 {
		return plan, err
	}
	if !slices.ContainsFunc(f.members, func(state *member.State) bool { return state.Probed }) {
		// No cluster's kinds are known yet.
		return nil, engine.ErrNotYet
	}
	// One is enough to learn a name from, and asking all would let a misspelling load the fleet.
	if i := slices.IndexFunc(f.members, func(state *member.State) bool { return state.Conn != nil }); i >= 0 {
		s.options.Recheck(f.members[i].Cluster.Name)
	}
	return plan, nil
}

// intend joins a set's plan and its layout.
func (n *notes) intend(l *layout) *engine.Intent {
	intent := *n.plan.Intent
	intent.Pin, intent.Strategy, intent.Judge = l.pin(intent.Source.Namespace), l.strategy(), &judge{&n.sights, n.plan, l}
	// Whoever has lost a binding must not go on changing what was sent through it.
	intent.Rules.Suspend = l.kept
	if n.plan.Faulty() {
		for _, target := range intent.Pin.Targets {
			intent.Pin.Missed = append(intent.Pin.Missed, engine.Note{Cluster: target.Name, Text: "a manifest cannot be applied"})
			intent.Pin.Gaps = append(intent.Pin.Gaps, target.Name)
		}
	}
	return &intent
}
