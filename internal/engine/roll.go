package engine

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"strings"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/moment"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
	"atoll.dev/atoll/internal/rollout"
)

const holdUnsure = "waiting for its turn, since the hub has restarted and cannot tell which revision it has"

// roll takes the source's rollout one step further. If that changes anything, the source
// is woken to decide again, and the outcome is not worth reporting.
func (p *pass) roll(ctx context.Context, outcome *Outcome) error {
	g, state := p.staging, p.record.Rollout
	view := rollout.View{Strategy: cmp.Or(g.strategy, &rollout.Strategy{}), Now: p.now.UTC(), Subject: subjectOf(p.key)}
	if state.UnderWay() {
		view.Seen = p.sightings(outcome.Copies)
	}
	result := state.Step(view)
	for _, r := range p.requests {
		if r.refusal = r.Check(result.Status); r.refusal == nil {
			// What follows from it is for the next pass, which has fresh sightings.
			result.State = result.State.Steer(r.Request, view.Now)
		}
	}

	if result.State != state {
		next := *p.record
		if next.Rollout = result.State; rollout.MustStore(state, next.Rollout) {
			if err := p.store(ctx, &next); err != nil {
				return err
			}
		}
		p.advance(&next)
		p.rolled = true
		p.Wake(queue.Routine, p.key)
	}
	p.due, p.steered = moment.Earliest(p.due, result.Due), true
	outcome.Rollout = p.describe(result.Status, outcome.Copies)
	return nil
}

// describe completes a rollout's status, and has each copy that is behind say why.
func (p *pass) describe(status *v1alpha1.RolloutStatus, copies []Copy) *v1alpha1.RolloutStatus {
	status.ObservedGeneration = p.intent.Generation
	own := "its rollout is " + string(status.Phase)
	if status.Stage != "" {
		own += " in stage " + status.Stage
	}
	for i := range copies {
		c, why := &copies[i], own
		if !c.Behind {
			continue
		}
		if leader := p.staging.posts[c.Cluster].leader; leader != (object.Key{}) {
			if why = "it moves with " + leader.String(); status.Phase == v1alpha1.RolloutComplete {
				status.Phase = v1alpha1.RolloutFollowing
				status.Message = fmt.Sprintf("its change moves with %s; see atoll rollout status %s", leader, subjectOf(leader))
			}
		}
		if c.Phase == deliver.Done && c.Revision == "" {
			c.Message = "has nothing yet, as " + why
		} else if c.Phase == deliver.Done {
			c.Message = "is held at revision " + c.Revision + ", as " + why
		}
	}
	if p.outcome != nil && reflect.DeepEqual(p.outcome.Rollout, status) {
		return p.outcome.Rollout
	}
	return status
}

// subjectOf returns how a command names a source.
func subjectOf(key object.Key) string {
	subject := strings.ToLower(key.Kind) + "/" + key.Name
	if key.Namespace != "" {
		subject += " -n " + key.Namespace
	}
	return subject
}

// early reports whether a copy is of an object that its cluster is to have only once its turn has come.
// It is in the ledger already, so that no turn costs a write. Until then its want is a removal.
func (p *pass) early(at slot) bool {
	return p.staging != nil && p.intent.lists(at.object) && !p.staging.at(at.cluster, p.intent).lists(at.object)
}

// markHeld notes the revision of each copy, once the members have their orders.
func (p *pass) markHeld(copies []Copy) {
	for i := range copies {
		c := &copies[i]
		at := slot{c.Want.Key(), c.Cluster}
		latest, behind := p.staging.behind[at]
		c.Revision, c.Behind, c.ahead = p.staging.posts[c.Cluster].Revision, behind, latest != "" && c.Digest == latest
		if c.Want.Action.Removes() && c.Phase == deliver.Done && p.early(at) {
			c.Want, c.Behind = deliver.Want{Ref: c.Want.Ref, Action: deliver.Apply, Rules: c.Want.Rules}, true
		}
	}
}
