package engine

import (
	"context"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/klog/v2"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/moment"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
	"atoll.dev/atoll/internal/rollout"
)

// pass takes one source through the loop once.
type pass struct {
	*Engine
	*item
	key    object.Key
	source Source
	fleet  *fleet
	now    time.Time
	// rethink is false when only news from members woke the source.
	rethink bool
	urgency queue.Priority
	// asked is the latest request to rebalance.
	asked time.Time
	// before is the record whose copies may have been written to before this pass.
	before *binding.Record
	// pressing says that a confirmation must be stored without waiting for the others.
	pressing bool
	// used are the uses that others make of the source, if the pass rethinks.
	used []*Use
	// newsPause is how long news from members is to gather before the next pass.
	newsPause time.Duration
	// ruled and halted are the guard's rulings and the engine's pause, as the pass found them.
	ruled  rulings
	halted bool
	// rolloutPolicies are as the pass found them. steered says that its requests have been dealt with,
	// and rolled that the rollout has changed, so that another pass follows at once.
	rolloutPolicies rollout.Policies
	requests        []*request
	steered, rolled bool
}

func (p *pass) run(ctx context.Context) (time.Duration, error) {
	if p.rethink {
		p.demand = demandOf(p.used)
		intent, err := p.source.Intent(ctx, p.key, p.record, len(p.demand.required) > 0)
		if err != nil || intent == nil {
			return 0, err
		}
		if err := p.resolve(ctx, intent); err != nil {
			return 0, err
		}
	}

	outcome := &Outcome{Intent: p.intent, Fit: p.Fit, Uses: p.demand.uses, Copies: p.dispatch()}
	p.confirm(outcome)
	p.reserve(p.intent)
	if idle := p.intent.Frozen != "" && !p.intent.Blocked && len(p.demand.required) == 0; len(p.record.Ledger) == 0 && (p.record.Deleted || idle) {
		return 0, p.finish(ctx)
	}
	if p.staging != nil {
		if err := p.roll(ctx, outcome); p.rolled || err != nil {
			return 0, err
		}
	}
	outcome.Record = p.record
	news := !outcome.equal(p.outcome)
	if news {
		p.publish(outcome)
	}
	if news || p.rethink {
		p.tellLeaders()
	}

	// Confirmations wait for the slowest member, so that they cost one write and not one each.
	// A deletion is stored only if it is stuck, as its source may then be let go before it ends.
	settled := !outcome.Has(deliver.Working) && !outcome.Has(deliver.Unknown)
	if state := p.record.Rollout; state.UnderWay() && !p.record.Deleted {
		// Clusters that take turns settle one at a time.
		settled = settled && !state.HasQueue() && !p.record.Ledger.Equal(p.stored.Ledger)
	}
	if p.record != p.stored && (settled || p.pressing && !p.record.Deleted) {
		if err := p.store(ctx, p.record); err != nil {
			return 0, err
		}
	}
	return p.source.Report(ctx, p.outcome)
}

// resolve decides on an intent, and stores the decision before anything can act on it.
func (p *pass) resolve(ctx context.Context, intent *Intent) (err error) {
	staging, err := p.prepare(ctx, intent)
	if err != nil {
		return err
	}
	if competes(intent) {
		p.placing.Lock()
		defer p.placing.Unlock()
	}
	p.due = time.Time{}
	s := situation{
		last: p.record, intent: intent, staging: staging, fleet: p.fleet, now: p.now,
		rank:   func(at slot) int32 { return p.claims.Line(at.object, at.cluster).NextRank(p.key) },
		demand: p.demand, rebalance: p.asked, statuses: p.statuses, reported: p.outcome, grown: p.grown && intent == p.intent,
		guarded: p.options.RemovalThreshold > 0, rulings: p.ruled, looked: p.looked, edited: p.intent == nil || p.intent.Generation != intent.Generation,
	}
	if s.room, err = p.room(intent); err != nil {
		return err
	}
	stamp := p.now.UTC().Truncate(time.Second)
	if s.last == nil {
		s.last = &binding.Record{Name: p.names.Take(p.key), ID: uuid.NewUUID(), Created: stamp}
	}

	d := s.decide()
	// What is unchanged is shared with the last record, which also spares DeepEqual a look at each cluster.
	next := d.record
	if slices.Equal(next.Targets, s.last.Targets) {
		next.Targets = s.last.Targets
	}
	if !reflect.DeepEqual(next.Decision, s.last.Decision) {
		next.Generation, next.Decided = s.last.Generation+1, stamp
	}
	tailored := p.tailor(s.last, next, intent, staging)
	if next.Ledger.Equal(s.last.Ledger) {
		next.Ledger = s.last.Ledger
	}
	if reflect.DeepEqual(next, s.last) {
		next = s.last
	}
	if mustStore(p.stored, p.record, next, intent) {
		if err := p.storeContents(ctx, staging, next.Rollout.Contents()); err != nil {
			return err
		}
		if err := p.store(ctx, next); err != nil {
			return err
		}
	}
	p.intent, p.Fit, p.remarks, p.tailored, p.due = intent, d.Fit, d.remarks, tailored, moment.Earliest(p.due, d.due)
	p.looked, p.staging = p.now, staging
	p.advance(next)
	p.reserve(p.intent)
	return nil
}

func (p *pass) publish(outcome *Outcome) {
	p.mu.Lock()
	p.outcome = outcome
	p.mu.Unlock()
	p.options.Publish(p.key, outcome)
}

// mustStore reports whether acting on next could do something that the store does not allow.
func mustStore(stored, current, next *binding.Record, intent *Intent) bool {
	switch {
	case stored == nil || stored.Source.UID != next.Source.UID || rollout.MustStore(current.Rollout, next.Rollout):
		return true
	case intent.Deleted && !intent.Gone:
		// The source's own deletion timestamp is the decision.
		return !reflect.DeepEqual(stored.Rules, next.Rules) || !current.Ledger.Equal(next.Ledger)
	}
	return !reflect.DeepEqual(stored.Decision, next.Decision) || !current.Ledger.Equal(next.Ledger)
}

func (p *pass) store(ctx context.Context, record *binding.Record) error {
	if err := p.options.Store.Put(ctx, record); err != nil {
		return err
	}
	before := p.stored
	if p.stored = record; before == nil {
		return nil
	}
	// The record is stored and must be acted on. What is left over goes with the source's next revision.
	if err := p.dropContents(ctx, before.Rollout.Contents(), record.Rollout.Contents()); err != nil && ctx.Err() == nil {
		klog.FromContext(ctx).Error(err, "Cannot remove an old revision", "source", p.key)
	}
	return nil
}

// finish drops the record of a source that asks for nothing and whose copies have all left.
func (p *pass) finish(ctx context.Context) error {
	if err := p.dropContents(ctx, p.record.Rollout.Contents(), nil); err != nil {
		return err
	}
	if err := p.options.Store.Delete(ctx, p.key); err != nil {
		return err
	}
	p.names.Free(p.record)
	p.advance(nil)
	p.reserve(p.intent)
	p.publish(nil)
	p.stored, p.intent, p.staging, p.tailored, p.statuses = nil, nil, nil, nil, nil
	// Seeing no record, the source lets go of its object.
	p.Wake(queue.Routine, p.key)
	return nil
}
