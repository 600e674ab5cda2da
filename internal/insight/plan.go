package insight

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
)

const (
	// planTime ends a plan before the API server gives up on its request.
	planTime = 30 * time.Second
	// catchUpTime is how long a plan waits for the engine to take in earlier changes.
	catchUpTime = 5 * time.Second
	mostNotes   = 50
)

const (
	noteBusy   = "The hub is at work on other changes, and some of those may show here."
	notePaused = "The hub is paused, so nothing reaches the members before atoll resume."
)

// planner works out one plan.
type planner struct {
	*caller
	spec   *v1alpha1.PlanSpec
	draft  *mirror.Draft
	fork   *engine.Fork
	status v1alpha1.PlanStatus
}

// plan takes a seat while it has a fork.
func (c *caller) plan(ctx context.Context, spec *v1alpha1.PlanSpec, seats *seats) (*v1alpha1.PlanStatus, error) {
	ctx, stop := context.WithTimeout(ctx, planTime)
	defer stop()
	p := &planner{caller: c, spec: spec, draft: mirror.NewDraft(c.Client, c.Convert)}
	err := p.run(ctx, seats)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, apierrors.NewTimeoutError(fmt.Sprintf("the plan took over %s; split the input, or try again when the hub is less busy", planTime), 0)
	}
	return &p.status, err
}

func (p *planner) run(ctx context.Context, seats *seats) error {
	writes, err := readInput(ctx, p.spec, newCatalog(p.Client))
	if err != nil {
		return err
	}
	if err := (rehearsal{p.caller, p.spec}).run(ctx, writes); err != nil {
		return err
	}
	for _, w := range writes {
		for _, warning := range w.warnings {
			p.note("%s: %s", w.ref.Key(), w.scrub(warning))
		}
	}
	if writes = slices.DeleteFunc(writes, func(w *write) bool { return !p.writes(w) }); len(writes) == 0 {
		return nil
	}

	p.catchUp(ctx)
	leave, err := seats.take(ctx, p.user.GetName())
	if err != nil {
		return err
	}
	defer leave()
	if err := p.foresee(ctx, writes); err != nil {
		return err
	}
	p.describeHub(writes)
	effects := p.fork.Effects()
	if p.fork.Overtaken(effects) {
		p.note(noteBusy)
	}
	return p.describeMembers(ctx, effects)
}

// writes reports whether the hub would store anything new.
func (p *planner) writes(w *write) bool {
	if p.spec.Delete {
		return w.stored != nil && !w.stored.Deleting()
	}
	return w.result != nil && (w.stored == nil || !w.stored.SameContent(&w.result.Meta) || !slices.Equal(w.stored.Finalizers, w.result.Finalizers))
}

func (p *planner) catchUp(ctx context.Context) {
	ctx, stop := context.WithTimeout(ctx, catchUpTime)
	defer stop()
	if p.Engine.CatchUp(ctx) != nil {
		p.note(noteBusy)
	}
}

// foresee makes the writes in a fork, in the order of the input, and lets that settle.
func (p *planner) foresee(ctx context.Context, writes []*write) (err error) {
	if p.fork, err = p.Engine.Fork(p.draft); err != nil {
		return err
	}
	for _, w := range writes {
		if err := p.enact(ctx, w); err != nil {
			return fmt.Errorf("plan for %s: %w", w.ref.Key(), err)
		}
	}
	if err := p.fork.Settle(ctx); err != nil {
		return err
	}

	failed, timed := p.fork.Unsettled()
	if failed > 0 {
		p.note("The hub cannot decide on some objects at the moment, so they are left out.")
	}
	if timed > 0 {
		p.note("More may move later, when a toleration or another time limit runs out.")
	}
	if p.Engine.Paused() {
		p.note(notePaused)
	}
	return nil
}

func (p *planner) describeHub(writes []*write) {
	for _, w := range writes {
		change := v1alpha1.HubChange{Object: refTo(w.ref.Key()), Action: v1alpha1.ActionChange}
		switch {
		case p.spec.Delete:
			change.Action = v1alpha1.ActionRemove
		case w.stored == nil:
			change.Action = v1alpha1.ActionCreate
		case w.onlyRecords():
			continue
		}
		if !p.spec.Delete && policy.Matchable(w.ref.GroupKind()) {
			change.Note = p.fork.WhyUnplaced(w.ref.Key())
		}
		p.status.Hub = append(p.status.Hub, change)
	}
}

// onlyRecords reports whether all that changes is kubectl's record of the manifest, which kubectl diff ignores too.
func (w *write) onlyRecords() bool {
	without := func(o *object.Object) *object.Meta {
		meta := o.Meta
		meta.Annotations = maps.Clone(meta.Annotations)
		delete(meta.Annotations, corev1.LastAppliedConfigAnnotation)
		return &meta
	}
	return without(w.stored).SameContent(without(w.result)) && slices.Equal(w.stored.Finalizers, w.result.Finalizers)
}

func (p *planner) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); len(p.status.Notes) < mostNotes && !slices.Contains(p.status.Notes, note) {
		p.status.Notes = append(p.status.Notes, note)
	}
}
