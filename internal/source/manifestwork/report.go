package manifestwork

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"

	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/queue"
	"atoll.dev/atoll/internal/source/custody"
	"atoll.dev/atoll/internal/source/manifestwork/bundle"
)

// feedbackGap is the least time between two writes of feedback, which a member can change without end.
const feedbackGap = time.Second

// Report implements engine.Source.
func (s *Source) Report(ctx context.Context, outcome *engine.Outcome) (time.Duration, error) {
	key := outcome.Record.Source.Key()
	work, err := custody.Get(s.works, key.Namespace, key.Name)
	switch {
	case err != nil || work.Object == nil || work.UID != outcome.Record.Source.UID:
		return 0, err
	case outcome.Intent.Deleted:
		return s.notes.Open(key).reportDeletion(ctx, &work, outcome)
	}
	n := s.notes.Open(key)
	if n.plan == nil || !n.plan.About(work.Object) {
		// The engine has been woken for the edit.
		return 0, nil
	}
	n.look(outcome)
	if n.plan.Expired() || !n.view.Has(deliver.Working) && !slices.Equal(itemsOf(outcome.Record), n.items) {
		s.options.Wake(queue.Routine, key)
	}

	again, err := n.tell(ctx, &work)
	if err == nil && again == 0 && n.plan.ttl != nil {
		again, err = s.expire(ctx, &work, *n.plan.ttl)
	}
	return custody.Sooner(again, time.Until(n.plan.Expires)), err
}

// look narrows an outcome to what the status is about. Neither the receipt nor a removal that is going well holds that up.
func (n *notes) look(outcome *engine.Outcome) {
	view := &engine.Outcome{Intent: n.plan.Intent, Fit: outcome.Fit}
	for _, c := range outcome.Copies {
		if !c.Want.Rules.Receipt && (!c.Want.Action.Removes() || c.Phase != deliver.Working) {
			c.Entry = nil
			view.Copies = append(view.Copies, c)
		}
	}
	if n.view == nil || n.view.Intent != view.Intent || !slices.Equal(n.view.Copies, view.Copies) {
		n.view = view
	}
}

func (n *notes) tell(ctx context.Context, work *custody.Object) (time.Duration, error) {
	shown := slices.ContainsFunc(n.view.Copies, func(c engine.Copy) bool { return c.Live != nil })
	if wait := time.Until(n.written.Add(feedbackGap)); wait > 0 && shown {
		return wait, nil
	}
	if due, wait := n.Due(n.view, work.ResourceVersion, true); !due {
		return wait, nil
	}
	stored, err := bundle.StatusOf(work.Object)
	if err != nil {
		return 0, err
	}
	cluster := bundle.Cluster{Name: work.Namespace, Joined: n.plan.cluster.joined(), Reachable: n.plan.cluster.reachable}
	if err := setStatus(ctx, work, stored, n.plan.Status(cluster, stored, n.view.Copies, metav1.Now().Rfc3339Copy())); err != nil {
		return 0, err
	}
	n.Told(n.view, work.ResourceVersion)
	n.written = time.Now()
	return 0, nil
}

// setStatus fails if the work has changed, and the engine then asks again on fresh state.
func setStatus(ctx context.Context, work *custody.Object, stored, next *workv1.ManifestWorkStatus) error {
	if equality.Semantic.DeepEqual(stored, next) {
		return nil
	}
	// Only this encoder keeps a feedback value that is the empty string.
	data, err := json.Marshal(next)
	if err != nil {
		return err
	}
	return work.SetStatus(ctx, json.RawMessage(data))
}

// reportDeletion puts Deleting in place of all else that the status said, which may no longer be true.
// A deletion that soon ends the work costs no write, and only one that is stuck costs more than one.
func (n *notes) reportDeletion(ctx context.Context, work *custody.Object, outcome *engine.Outcome) (time.Duration, error) {
	if !work.Deleting() {
		return 0, nil
	}
	if c := outcome.Copies; len(c) == 1 && c[0].Want.Rules.Receipt && c[0].Phase == deliver.Stuck && !c[0].Away {
		// The record lives on as the order to remove it.
		return 0, work.LetGo(ctx)
	}
	stuck := bundle.StuckRemovals(outcome.Copies)
	if stuck == "" && len(work.Finalizers) == 1 && work.Marks().Held {
		if wait := n.PostponeProgress(); wait > 0 {
			return wait, nil
		}
	}
	stored, err := bundle.StatusOf(work.Object)
	if err != nil {
		return 0, err
	}
	conditions := slices.DeleteFunc(slices.Clone(stored.Conditions), func(c metav1.Condition) bool { return c.Type != workv1.WorkDeleting })
	if len(conditions) > 0 && (stuck == "" || outcome.Has(deliver.Unknown)) && conditions[0].ObservedGeneration == work.Generation {
		// What is left will either end or get stuck.
		return 0, nil
	}
	meta.SetStatusCondition(&conditions, bundle.Deleting(stuck, work.Generation))
	return 0, setStatus(ctx, work, stored, &workv1.ManifestWorkStatus{Conditions: conditions})
}
