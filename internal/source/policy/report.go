package policy

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/phrase"
	"atoll.dev/atoll/internal/schedule"
)

// Report implements engine.Source.
func (s *Source) Report(ctx context.Context, outcome *engine.Outcome) (time.Duration, error) {
	t, err := s.template(outcome.Record.Source.Key())
	if errors.Is(err, engine.ErrNotYet) || t.Object == nil || t.UID != outcome.Record.Source.UID {
		return 0, err
	}
	if t.unclaim {
		if err := t.mark(ctx, marks{held: t.Marks().Held}); err != nil {
			return 0, err
		}
	}

	// Every member has every Namespace, so one dead member would keep all from ending.
	// The record lives on as the order to remove it there.
	if outcome.Intent.Deleted && t.Deleting() && t.Ref.GroupKind() == kind.Namespace &&
		!slices.ContainsFunc(outcome.Copies, func(c engine.Copy) bool { return !c.Away || c.Phase != deliver.Stuck }) {
		return 0, t.LetGo(ctx)
	}

	if !outcome.Intent.Deleted && (t.rendered == nil || !t.rendered.SameContent(&t.Meta)) {
		// The outcome is about an earlier edit, and the engine has been woken for this one.
		return 0, nil
	}
	if due, wait := t.Due(outcome, t.ResourceVersion, true); !due {
		return wait, nil
	}

	foldFailure, err := t.fold(ctx, outcome, outcome.Problem())
	if err != nil {
		return 0, err
	}
	if err := t.announce(ctx, newsOf(outcome, foldFailure)); err != nil {
		return 0, err
	}
	t.Told(outcome, t.ResourceVersion)
	if t.Deleting() && outcome.AwaitsRollouts() {
		// The record lives on as the order to remove them, so that a revert can create the object again.
		return 0, t.LetGo(ctx)
	}
	return 0, nil
}

// fold writes the members' status onto the template, if its kind has a way to.
// A failure of that way, as of a script, is for the user to hear of, and no error.
func (t *template) fold(ctx context.Context, outcome *engine.Outcome, problem string) (failure string, err error) {
	// Members report in the version that they are sent.
	ref := t.at(outcome.Record.Source.Version)
	rules := t.source.interpreters.rulesOf(ref.Resource)
	if !rules.Folds() {
		return "", nil
	}
	read, err := t.read(ctx, ref)
	if err != nil {
		return "", err
	}
	fleet := kind.Fleet{Problem: problem, Now: time.Now(), Divided: schedule.Divides(&outcome.Record.Rules.Placement)}
	if r := outcome.Rollout; r != nil && r.Phase != v1alpha1.RolloutComplete {
		fleet.Rollout, fleet.GivenUp = r.Message, r.Phase.GivenUp()
	}
	for i := range outcome.Copies {
		c := &outcome.Copies[i]
		folded := kind.Copy{Cluster: c.Cluster, Current: c.Current(), Leaving: c.Want.Action != deliver.Apply}
		if c.Present {
			folded.Seen = &c.Seen
		}
		fleet.Copies = append(fleet.Copies, folded)
	}
	// A cluster that the policy names, and that has nothing, is one whose copy is not ready.
	for _, cluster := range outcome.Gaps {
		fleet.Copies = append(fleet.Copies, kind.Copy{Cluster: cluster})
	}
	slices.SortStableFunc(fleet.Copies, func(a, b kind.Copy) int { return strings.Compare(a.Cluster, b.Cluster) })
	status, err := rules.Fold(read, fleet)
	if err != nil {
		return phrase.Quote("cannot fold the status: " + err.Error()), nil
	}
	if status == nil {
		return "", nil
	}
	return "", t.Patch(ctx, ref, "status", object.Tree{"status": status})
}
