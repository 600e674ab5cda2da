package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/rollout"
)

// SetRolloutPolicy replaces one of the fork's, or with nil removes it.
func (f *Fork) SetRolloutPolicy(key object.Key, policy *rollout.Policy) {
	var all []*rollout.Policy
	for namespace, policies := range f.engine.policies {
		for _, p := range policies {
			if namespace != key.Namespace || p.String() != key.Kind+" "+key.Name {
				all = append(all, p)
			}
		}
	}
	if policy != nil {
		all = append(all, policy)
	}
	f.engine.SetRolloutPolicies(rollout.NewPolicies(all))
}

// stage says what each copy's change would wait for. The fork itself runs no rollout, so that it shows where one ends.
func (f *Fork) stage(e *Effect, v *visit) {
	strategy, whose := f.strategyOf(e.Object, v.after)
	underWay := v.before != nil && v.before.Record.Rollout.UnderWay()
	if strategy == nil && (!underWay || v.after == nil || v.after.Intent.Deleted || v.after.Intent.Blocked) {
		return
	}
	revision := f.revisionOf(v)
	if revision == sameRevision {
		e.Copies = withoutEarlierChange(e.Copies, v.before.copiesOf(e.Object), v.after.Record)
	}
	waits := stageWaits(strategy, whose, v.before)
	for i := range e.Copies {
		c := &e.Copies[i]
		switch arrives := v.before == nil || !v.before.Record.Wants(c.Cluster); {
		case c.Action != v1alpha1.ActionCreate && !v.after.Record.Wants(c.Cluster), revision == goodRevision:
		case arrives && strategy != nil && strategy.Standing, !arrives && revision == newRevision:
			c.Waiting = cmp.Or(c.Waiting, waits[c.Cluster], waits[""])
		case arrives && v.before != nil && (underWay || revision == newRevision):
			c.Waiting = cmp.Or(c.Waiting, "at the last good revision, until the rollout has passed its stage")
		}
	}
}

// stageWaits says it by cluster. A rollout that has lost its policy says it for all, under "".
func stageWaits(strategy *rollout.Strategy, whose string, before *Outcome) map[string]string {
	if strategy == nil {
		return map[string]string{"": "after atoll approve, since its rollout has lost its policy"}
	}
	waits := map[string]string{}
	for i := range strategy.Stages {
		wait := whose + describeStage(strategy, i)
		if before != nil && before.Rollout != nil && before.Rollout.Phase == v1alpha1.RolloutPaused {
			wait += ", once atoll rollout resume has ended the pause"
		}
		for _, cluster := range strategy.Stages[i].Clusters {
			waits[cluster] = wait
		}
	}
	return waits
}

// plannedRevision is what a change makes the latest revision of a source.
type plannedRevision int

const (
	newRevision plannedRevision = iota + 1
	sameRevision
	// goodRevision is an edit back to it, which goes everywhere at once.
	goodRevision
)

func (f *Fork) revisionOf(v *visit) plannedRevision {
	if v.revision != 0 || v.before == nil {
		return cmp.Or(v.revision, newRevision)
	}
	// A content that cannot be saved has the empty id, and its outcome says why.
	was, _, _ := f.engine.contentOf(v.before.Intent)
	is, _, _ := f.engine.contentOf(v.after.Intent)
	switch state := v.before.Record.Rollout; {
	case is == was:
		v.revision = sameRevision
	case state.UnderWay() && is == state.Revision(state.Good).Content:
		v.revision = goodRevision
	default:
		v.revision = newRevision
	}
	return v.revision
}

// strategyOf returns the stages that an object moves in: those of its source, or of a workload that needs it.
func (f *Fork) strategyOf(key object.Key, outcome *Outcome) (strategy *rollout.Strategy, whose string) {
	if outcome == nil {
		return nil, ""
	}
	for _, user := range slices.SortedFunc(maps.Keys(f.engine.uses[key]), object.Key.Compare) {
		if it := f.engine.items[user]; it != nil && it.outcome != nil && it.outcome.Intent.Strategy == nil {
			if strategy := f.ownStrategy(it.outcome); strategy != nil {
				return strategy, "with a workload that needs it, "
			}
		}
	}
	return f.ownStrategy(outcome), ""
}

func (f *Fork) ownStrategy(o *Outcome) *rollout.Strategy {
	key, last := o.Record.Source.Key(), o.Record.Rollout
	if v := f.visits[key]; v != nil && v.before != nil {
		last = v.before.Record.Rollout
	}
	policy := f.engine.policies.Staging(key, o.Intent.Labels, last)
	switch {
	case o.Intent.Deleted || o.Intent.Blocked:
		return nil
	case o.Intent.Strategy != nil || policy == nil:
		return o.Intent.Strategy
	}
	return policy.Strategy(o.Record.Wanted(), func(cluster string) map[string]string {
		if p, joined := f.engine.peers[cluster]; joined {
			return p.state.Cluster.Labels
		}
		return nil
	})
}

func describeStage(strategy *rollout.Strategy, i int) string {
	stage := &strategy.Stages[i]
	text := fmt.Sprintf("in rollout stage %d of %d", i+1, len(strategy.Stages))
	if stage.Name != "" {
		text += ", " + stage.Name
	}
	if stage.Approval {
		text += ", which needs approval"
	}
	return text
}

// withoutEarlierChange leaves out what a rollout has yet to do for an earlier change. Neither scaling nor the loss of a cluster waits for that.
func withoutEarlierChange(effects []CopyEffect, before []Copy, next *binding.Record) (kept []CopyEffect) {
	behind := map[string]bool{}
	for _, c := range before {
		behind[c.Cluster] = c.Behind
	}
	for _, c := range effects {
		switch {
		case !behind[c.Cluster] || !next.Wants(c.Cluster) || c.Action == v1alpha1.ActionKeep || c.Action == v1alpha1.ActionStuck:
			kept = append(kept, c)
		case c.Action == v1alpha1.ActionChange && c.Replicas.From != c.Replicas.To:
			c.Action = v1alpha1.ActionRescale
			kept = append(kept, c)
		}
	}
	return kept
}
