package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/engine/claims"
	"atoll.dev/atoll/internal/engine/occupancy"
	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
	"atoll.dev/atoll/internal/render"
	"atoll.dev/atoll/internal/rollout"
	"atoll.dev/atoll/internal/schedule"
)

const (
	workers    = 8
	firstRetry = 50 * time.Millisecond
	lastRetry  = 10 * time.Second
	// quietFailures is how often a step may fail, as on a conflict, before that is logged.
	quietFailures = 5
)

// Members is what the engine asks of whoever keeps the members.
type Members interface {
	// Recheck has a member's health and APIs looked at soon. It does not block.
	Recheck(name string)
	// Release lets a terminating Cluster go.
	Release(ctx context.Context, name string) error
}

// Store keeps the records. It is a binding.Store, or stands in for one.
type Store interface {
	Load(context.Context) ([]*binding.Record, error)
	Put(context.Context, *binding.Record) error
	Delete(ctx context.Context, source object.Key) error
}

// Options are an engine's surroundings.
type Options struct {
	Store    Store
	Renderer render.Renderer
	// Deliverer makes the one for a member.
	Deliverer func(*member.State, deliver.Options) Deliverer
	// Publish hears of each new outcome, and of nil when a source's record has gone.
	Publish func(source object.Key, outcome *Outcome)
	// RemovalThreshold is the number of objects from which the removal guard holds a change. Zero turns it off.
	RemovalThreshold int
	// Revisions keeps what rollouts hold clusters at. Without it, every change goes everywhere at once.
	Revisions Revisions
}

// Engine places every source of one hub.
type Engine struct {
	options   Options
	queue     *queue.Queue
	names     binding.Names
	templates Templates
	sources   map[string]Source
	claims    *claims.Index
	running   sync.WaitGroup
	// start runs a function in the background for as long as the engine lives.
	start func(func(context.Context)) context.CancelFunc

	// placing is held around decisions that compete for room or neighbours.
	placing sync.Mutex
	// ordering is held from reading a slot's claims to acting on them, and so around calls to deliverers.
	ordering sync.Mutex

	mu    sync.Mutex
	items map[object.Key]*item
	peers map[string]peer
	fleet *fleet // nil when peers have changed
	// cutOff and reconnected carry those of one fleet over to the next.
	cutOff      bool
	reconnected time.Time
	// occupancy, uses and groups are indexes of the records.
	occupancy *occupancy.Index
	uses      map[object.Key]map[object.Key]*Use
	groups    map[group]map[object.Key][]schedule.Target
	turns     turns
	started   time.Time
	guard     guard
	paused    bool
	rounds    rounds
	// policies is nil until they are listed.
	policies rollout.Policies
}

// item is the engine's state for one source. Only the worker that holds its key changes the fields
// from record on, and it takes the engine's lock to change record, outcome, failures or faulty.
type item struct {
	// stale says that the next pass must ask the source for its intent, and busy that such a pass is under way.
	stale, busy bool
	priority    queue.Priority
	rebalance   time.Time
	// waiters are woken after the next pass.
	waiters []object.Key
	// rethinks counts the passes that asked the source for its intent.
	rethinks int
	rulings  rulings
	// round is rounds.asked as of the last pass.
	round uint64
	// unheard are the requests that no pass has taken, and carriedOut those that the next outcome will show.
	unheard, carriedOut []*request

	record  *binding.Record // as it is now
	stored  *binding.Record // as the store has it: at most confirmations behind
	outcome *Outcome
	// failures counts the passes in a row that failed. faulty says that the last did, and not just for want of its turn.
	failures int
	faulty   bool

	intent  *Intent
	staging *staging
	// looked is when the fleet of the last decision was taken, and offered the room that it had.
	looked  time.Time
	offered offer
	demand  demand
	Fit
	remarks map[string]Remark
	// tailored has an entry for each copy in the ledger, in its order. It is nil for a copy that is not wanted.
	tailored []*tailored
	// due is when time alone calls for a new decision, or zero.
	due time.Time
	// grown says that copies kept large for a move may shrink.
	grown bool
	// statuses are the last that members reported, by cluster, if the source asks for failover.
	statuses map[string]string
	// reserved are the clusters, in order, on which the source holds room.
	reserved []string
}

// New loads the records. The engine lives until ctx ends, but decides nothing until it is Run.
func New(ctx context.Context, options Options) (*Engine, error) {
	records, err := options.Store.Load(ctx)
	if err != nil {
		return nil, err
	}
	e := &Engine{
		options: options, queue: queue.New(), claims: &claims.Index{}, items: map[object.Key]*item{}, peers: map[string]peer{},
		occupancy: occupancy.New(), uses: map[object.Key]map[object.Key]*Use{}, groups: map[group]map[object.Key][]schedule.Target{},
		turns: newTurns(), guard: newGuard(),
	}
	e.start = func(run func(context.Context)) context.CancelFunc {
		ctx, stop := context.WithCancel(ctx)
		e.running.Go(func() { run(ctx) })
		return stop
	}
	for _, record := range records {
		key := record.Source.Key()
		e.Wake(queue.Backlog, key)
		if record.Rollout != nil {
			record.Rollout = record.Rollout.Reloaded()
		}
		if len(record.Targets) > 0 && schedule.NeedsCapacity(&record.Rules.Placement) {
			e.turns.restoring.Insert(key)
		}
		e.names.Keep(record)
		e.items[key].stored = record
		e.setRecord(key, e.items[key], record, nil)
	}
	return e, nil
}

// Run works until ctx ends. Every stored Cluster must have been passed to SetMember before,
// since a copy on a cluster that the engine has not heard of is forgotten. The objects of each API
// group in sources belong to that Source, and all others to templates.
func (e *Engine) Run(ctx context.Context, templates Templates, sources map[string]Source) {
	e.mu.Lock()
	e.templates, e.sources, e.started = templates, sources, time.Now()
	e.mu.Unlock()
	e.running.Go(func() { e.watchRemovals(ctx) })
	e.queue.Run(ctx, workers, e.sync)
	e.running.Wait()
}

// Wake says that the intent of some sources may have changed. It does not block.
func (e *Engine) Wake(priority queue.Priority, sources ...object.Key) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.wake(priority, sources...)
}

func (e *Engine) wake(priority queue.Priority, sources ...object.Key) {
	for _, key := range sources {
		it := e.items[key]
		if it == nil {
			it = &item{}
			e.items[key] = it
		}
		it.stale, it.priority = true, max(it.priority, priority)
	}
	e.queue.Add(priority, sources...)
}

// Rebalance asks for a source's clusters to be chosen afresh, and returns once that request is
// stored. It reports false for a source with no record. A time not after the last one does nothing.
func (e *Engine) Rebalance(ctx context.Context, source object.Key, asked time.Time) (found bool, err error) {
	asked = asked.UTC().Round(0)
	err = wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, func(context.Context) (bool, error) {
		e.mu.Lock()
		defer e.mu.Unlock()
		it := e.items[source]
		if found = it != nil && it.record != nil && !it.record.Deleted; !found || !asked.After(it.record.Rebalance) {
			// A source that is being looked at may be about to get its record.
			return found || it == nil || it.record != nil || it.failures > 0, nil
		}
		if asked.After(it.rebalance) {
			it.rebalance = asked
			e.wake(queue.Routine, source)
		}
		return false, nil
	})
	return found, err
}

func (e *Engine) sync(ctx context.Context, key object.Key) time.Duration {
	p := e.begin(key)
	if p == nil {
		return 0
	}
	again, err := p.run(ctx)

	e.mu.Lock()
	defer e.mu.Unlock()
	e.queue.Add(queue.Fresh, p.waiters...)
	p.answer(err)
	if p.rethink {
		p.rethinks++
	}
	p.busy, p.waiters, p.faulty = false, nil, err != nil && !errors.Is(err, errNotItsTurn)
	if err != nil {
		p.stale, p.priority = true, max(p.priority, p.urgency)
		if p.failures++; p.failures == quietFailures && !errors.Is(err, ErrNotYet) && ctx.Err() == nil {
			klog.FromContext(ctx).Error(fmt.Errorf("%s: %w", key, err), "Cannot propagate, and will keep trying")
		}
		return queue.Backoff(p.failures, firstRetry, lastRetry)
	}

	p.failures = 0
	if p.noteHunger(); p.record == nil {
		if !p.stale {
			delete(e.items, key)
		}
		return 0
	}
	if wait := max(time.Until(p.due), time.Millisecond); !p.due.IsZero() && (again == 0 || wait < again) {
		return wait
	}
	return again
}

// sourceOf is for an engine that is running, whose sources no longer change.
func (e *Engine) sourceOf(group string) Source {
	return cmp.Or(e.sources[group], Source(e.templates))
}

func (e *Engine) begin(key object.Key) *pass {
	e.mu.Lock()
	defer e.mu.Unlock()
	it := e.items[key]
	if it == nil {
		return nil
	}
	p := &pass{
		Engine: e, item: it, key: key, source: e.sourceOf(key.Group), fleet: e.snapshot(), now: time.Now(),
		urgency: it.priority, asked: it.rebalance, before: it.record, ruled: it.rulings, halted: e.paused,
		rolloutPolicies: e.policies, requests: it.unheard,
	}
	if p.rethink = it.stale || it.round != e.rounds.asked || !it.due.IsZero() && !p.now.Before(it.due); p.rethink {
		p.used = e.usesOf(key)
	}
	it.stale, it.busy, it.priority, it.unheard = false, p.rethink, queue.Backlog, nil
	it.round, e.rounds.complete = e.rounds.asked, false
	return p
}
