package hub

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/klog/v2"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/election"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/hub/upkeep"
	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/rebalance"
	"atoll.dev/atoll/internal/taint"
)

// term is one replica's time as the leader, which alone runs the engine and writes of its own accord.
type term struct {
	hub *runningHub
	// number is higher than that of any earlier term, on whichever replica.
	number int64
	// kv is the store, and refuses writes once the term is over.
	kv clientv3.KV
	// engine is nil while it is tuned. It hears of the members, and is run, once every feature leads.
	engine *engine.Engine
	// tasks are waited for when the term ends. No other replica leads before, unless the lease runs out.
	tasks *sync.WaitGroup
}

// lead does all that only the leader does, until ctx ends. It calls begun
// once all has started, and returns when all has stopped.
func (r *replica) lead(ctx context.Context, hub *runningHub, won *election.Term, begun func()) error {
	t := &term{hub: hub, number: won.Number, kv: won.KV, tasks: &sync.WaitGroup{}}
	ctx, end := context.WithCancel(ctx)
	defer r.board.Reset()
	defer hub.leading.Store(nil)
	defer t.tasks.Wait()
	defer end()
	defer r.leader.set(nil)

	if hub.peers != nil {
		if err := hub.checkStore(ctx); err != nil {
			return err
		}
		if err := r.awaitFresh(ctx, hub.config, won.Revision); err != nil {
			return err
		}
	}
	r.board.Reset()
	if err := r.newEngine(ctx, t); err != nil {
		return fmt.Errorf("start the engine: %w", err)
	}
	hub.leading.Store(t)
	err := r.features.lead(ctx, t)
	if err == nil {
		r.engine.set(ctx, t.engine)
		t.follow(ctx, func(name string, state *member.State) {
			t.engine.SetMember(members{hub.fleet, r.features}, name, state)
		})
	} else {
		end() // The engine is run all the same, since that is what stops its queue.
	}
	t.tasks.Go(func() { t.engine.Run(ctx, hub.templates, hub.sources) })
	if err != nil {
		return err
	}
	t.tasks.Go(func() { hub.templates.Lead(ctx) })
	t.tasks.Go(func() { hub.fleet.Lead(ctx) })
	t.control(ctx, func() error { return taint.Run(ctx, hub.config) })
	t.control(ctx, func() error { return rebalance.Run(ctx, hub.config, t.engine.Rebalance) })
	if hub.peers != nil {
		t.control(ctx, func() error { return t.showLease(ctx) })
	}
	// The garbage collector lists the computed resources too.
	r.leader.set(&route{})
	if err := upkeep.Start(ctx, guardedClient(hub.plane, upkeep.User), t.tasks); err != nil {
		return fmt.Errorf("start the hub's controllers: %w", err)
	}
	begun()
	<-ctx.Done()
	return nil
}

func (r *replica) newEngine(ctx context.Context, t *term) (err error) {
	options := engine.Options{
		Store: binding.Store{KV: t.kv}, Renderer: t.hub.renderer, Deliverer: r.agents.deliverers(t), Publish: r.board.Publish,
	}
	for _, f := range r.features {
		if f.tune != nil {
			f.tune(t, &options)
		}
	}
	t.engine, err = engine.New(ctx, options)
	return err
}

// follow tells of every member before it returns, and of each change until ctx ends.
func (t *term) follow(ctx context.Context, tell func(name string, state *member.State)) {
	stop := t.hub.members.Follow(tell)
	t.tasks.Go(func() {
		<-ctx.Done()
		stop()
	})
}

// control runs a loop as one of the term's tasks.
func (t *term) control(ctx context.Context, run func() error) {
	t.tasks.Go(func() {
		if err := run(); err != nil && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "A controller has stopped")
		}
	})
}

// members is the fleet as the engine sees it: no Cluster is let go while a feature holds it.
type members struct {
	*member.Fleet
	features features
}

func (m members) Release(ctx context.Context, name string) error {
	if slices.ContainsFunc(m.features, func(f feature) bool { return f.holds != nil && f.holds(name) }) {
		return errors.New("the member is still being tidied")
	}
	return m.Fleet.Release(ctx, name)
}
