package workset

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	workv1alpha1 "open-cluster-management.io/api/work/v1alpha1"

	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/queue"
	"atoll.dev/atoll/internal/source/custody"
	"atoll.dev/atoll/internal/source/manifestwork/bundle"
)

// statusGap is the least time between two writes for one generation, since members can change what the rules read without end.
const statusGap = time.Second

type setStatus = workv1alpha1.ManifestWorkReplicaSetStatus

// Report implements engine.Source.
func (s *Source) Report(ctx context.Context, outcome *engine.Outcome) (time.Duration, error) {
	key := outcome.Record.Source.Key()
	set, err := custody.Get(s.sets, key.Namespace, key.Name)
	if err != nil {
		return 0, err
	}
	n := s.notes.Open(key)
	v := s.survey(n, outcome)
	s.show(n, outcome, v)
	switch {
	case set.Object == nil || set.UID != outcome.Record.Source.UID:
		return 0, nil
	case outcome.Intent.Deleted:
		return 0, reportDeletion(ctx, &set, outcome)
	case !n.plan.About(set.Object):
		// The engine has been woken for the edit.
		return 0, nil
	case n.plan.Expired():
		s.options.Wake(queue.Routine, key)
	}
	again, err := n.tell(ctx, &set, outcome, v)
	return custody.Sooner(again, time.Until(n.plan.Expires)), err
}

func (n *notes) tell(ctx context.Context, set *custody.Object, outcome *engine.Outcome, v survey) (time.Duration, error) {
	if wait := time.Until(n.written.Add(statusGap)); wait > 0 {
		return wait, nil
	}
	if due, wait := n.Due(outcome, set.ResourceVersion, true); !due {
		return wait, nil
	}
	stored, err := custody.Status[setStatus](set.Object)
	if err != nil {
		return 0, err
	}
	if next := sumUp(n.layout, outcome, v, stored.Conditions); !equality.Semantic.DeepEqual(next, stored) {
		if err := set.SetStatus(ctx, next); err != nil {
			return 0, err
		}
		n.written = time.Now()
	}
	n.Told(outcome, set.ResourceVersion)
	return 0, nil
}

// reportDeletion writes a status only for a deletion that is stuck, in place of all else, which may no longer be true.
func reportDeletion(ctx context.Context, set *custody.Object, outcome *engine.Outcome) error {
	stuck := bundle.StuckRemovals(outcome.Copies)
	switch {
	case !set.Deleting():
		return nil
	case outcome.Intent.Gone:
		return set.LetGo(ctx)
	case stuck == "" || outcome.Has(deliver.Unknown):
		return nil
	}
	stored, err := custody.Status[setStatus](set.Object)
	if err != nil {
		return err
	}
	var next setStatus
	if before := meta.FindStatusCondition(stored.Conditions, workv1.WorkDeleting); before != nil {
		next.Conditions = []metav1.Condition{*before}
	}
	if !meta.SetStatusCondition(&next.Conditions, bundle.Deleting(stuck, set.Generation)) {
		return nil
	}
	return set.SetStatus(ctx, &next)
}
