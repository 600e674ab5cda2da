package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
)

// mostPasses for one source show that a plan is going round in circles.
const mostPasses = 200

// Fork is an engine that works out what a change would do. It starts from the records of a live
// one, stores nothing, and has members that do at once as they are told. It takes only the sources
// that the change wakes through the loop, on the caller's goroutine. No time passes in it.
type Fork struct {
	engine, live *Engine
	began        time.Time
	next         func() (object.Key, bool)
	members      map[string]*idealMember
	visits       map[object.Key]*visit
	// failed are the sources whose last pass did.
	failed map[object.Key]bool
	// ideals are by the digest of a manifest.
	ideals map[string]kind.Observation
}

// visit is a source that the fork has looked at, as it was and as it would be. Either may be nil.
type visit struct {
	before, after *Outcome
	passes        int
	// revision is zero until it is asked for.
	revision plannedRevision
}

// Fork returns an engine whose sources read the draft. Write the change to that, and then call Settle.
func (e *Engine) Fork(draft *mirror.Draft) (*Fork, error) {
	f := &Fork{live: e, members: map[string]*idealMember{}, visits: map[object.Key]*visit{}, failed: map[object.Key]bool{}, ideals: map[string]kind.Observation{}}
	templates, sources, err := e.dialects()
	if err != nil {
		return nil, err
	}
	// Options are named one by one, since any other could reach outside the fork.
	options := Options{Store: noStore{}, Renderer: e.options.Renderer, RemovalThreshold: e.options.RemovalThreshold, Publish: f.publish}
	if f.engine, err = New(context.Background(), options); err != nil {
		return nil, err
	}
	f.next = f.engine.queue.Gather()
	f.engine.start = func(func(context.Context)) context.CancelFunc { return func() {} }
	f.copyState()

	f.engine.templates = templates.(Plannable).Fork(draft, f.engine.Wake).(Templates)
	f.engine.sources = map[string]Source{}
	for group, source := range sources {
		f.engine.sources[group] = source.(Plannable).Fork(draft, f.engine.Wake)
	}
	return f, nil
}

// dialects returns the sources of an engine that is running.
func (e *Engine) dialects() (Templates, map[string]Source, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.templates == nil {
		return nil, nil, errors.New("the hub's engine is starting; try again in a moment")
	}
	return e.templates, e.sources, nil
}

// Readmit gives an object that is about to be written to the draft what admission would, after the writes before it.
func (f *Fork) Readmit(resource object.Resource, written, stored metav1.Object) {
	if admitter, admits := f.engine.sourceOf(resource.Group).(Admitter); admits {
		admitter.Readmit(resource, written, stored)
	}
}

// WhyUnplaced says why an object would have no record, or returns "" if it would have one.
func (f *Fork) WhyUnplaced(key object.Key) string {
	if it := f.engine.items[key]; it != nil && it.record != nil {
		return ""
	}
	return f.engine.sourceOf(key.Group).(Explainer).Explain(key, nil).Summary
}

// EditMember replaces a member's state with what edit makes of it. It reports false if there is no such member.
func (f *Fork) EditMember(name string, edit func(*member.State) *member.State) bool {
	p, joined := f.engine.peers[name]
	if joined {
		f.engine.SetMember(nil, name, f.announce(name, edit(p.state)))
	}
	return joined
}

func (f *Fork) announce(name string, state *member.State) *member.State {
	for _, source := range f.engine.sources {
		if listener, listens := source.(Listener); listens {
			listener.SetMember(name, state)
		}
	}
	return state
}

// Settle runs the engine until nothing more would happen.
func (f *Fork) Settle(ctx context.Context) error {
	ctx = klog.NewContext(ctx, logr.Discard())
	// These happen to a live engine by themselves. Each waits until those before it have nothing to add.
	prompts := []func(){func() {}, f.discover, f.retry, func() { f.engine.judge(f.began, time.Now()) }}
	for i := 0; i < len(prompts); i++ {
		prompts[i]()
		progressed, err := f.drain(ctx)
		if err != nil {
			return err
		}
		if progressed {
			i = 0
		}
	}
	return nil
}

// drain works until the queue is empty, and reports whether any pass succeeded.
func (f *Fork) drain(ctx context.Context) (progressed bool, err error) {
	for key, more := f.next(); more; key, more = f.next() {
		it := f.engine.items[key]
		if it == nil {
			continue
		}
		if f.visits[key] == nil {
			// The forked source has yet to hear of it.
			f.visits[key], it.stale = &visit{before: it.outcome, after: it.outcome}, true
			it.statuses = statusesOf(it.outcome)
		}
		v := f.visits[key]
		if v.passes++; v.passes > mostPasses {
			return false, fmt.Errorf("the plan does not come to rest at %s", key)
		}
		if err := ctx.Err(); err != nil {
			return false, err
		}
		f.engine.sync(ctx, key)
		if delete(f.failed, key); it.failures > 0 {
			f.failed[key] = true
		} else {
			progressed = true
		}
	}
	return progressed, nil
}

// retry queues the sources that failed, and those that others wait for.
func (f *Fork) retry() {
	keys := slices.Collect(maps.Keys(f.failed))
	for key, it := range f.engine.items {
		if len(it.waiters) > 0 && f.visits[key] == nil {
			keys = append(keys, key)
		}
	}
	f.engine.queue.Add(queue.Routine, keys...)
}

// discover lets members serve the kinds that they have been given definitions of, and wakes the sources that may have lacked one.
func (f *Fork) discover() {
	e, found := f.engine, false
	for name, m := range f.members {
		if p := e.peers[name]; p.state.APIs != m.apis {
			state := *p.state
			state.APIs = m.apis
			p.state = f.announce(name, &state)
			e.peers[name], e.fleet, found = p, nil, true
		}
	}
	if !found {
		return
	}
	var keys []object.Key
	for key, it := range e.items {
		if it.outcome != nil && (it.outcome.Record.Outdated || it.outcome.Problem() != "") {
			keys = append(keys, key)
		}
	}
	e.Wake(queue.Backlog, keys...)
}

func (f *Fork) publish(key object.Key, outcome *Outcome) {
	f.visits[key].after = outcome
}

// noStore is the Store of a fork, whose items hold all the records that it needs.
type noStore struct{}

func (noStore) Load(context.Context) ([]*binding.Record, error) { return nil, nil }
func (noStore) Put(context.Context, *binding.Record) error      { return nil }
func (noStore) Delete(context.Context, object.Key) error        { return nil }
