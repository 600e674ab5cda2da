// Package deliver applies, observes and deletes objects on one member.
//
// A Deliverer is given a Want for each object and works on them from a queue of its own,
// so a slow member delays no other. It watches only objects that carry the hub's mark or
// that it is to Observe, and acts only on what it is told: an object with no Want is never touched.
package deliver

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
)

// workers bounds the requests in flight to one member.
const workers = 32

// Options connect a Deliverer to its hub. The functions must not block or call back.
type Options struct {
	// Mark is the value of atoll.HubLabel on this hub's copies.
	Mark string
	// Changed hears that an object's Report may have changed.
	Changed func(object.Key)
	// Recheck hears that the member's health or its APIs may have changed.
	Recheck func()
}

// Deliverer serves one member.
type Deliverer struct {
	options Options
	queue   *queue.Queue
	// departed holds the last state of each object that went, until its turn in the queue.
	departed sync.Map

	mu      sync.Mutex
	entries map[object.Key]*entry
	// waiting holds, for a Namespace or a CRD, the objects that need it and lack it.
	waiting map[object.Key]sets.Set[object.Key]
	waves   waves
	link    *link  // nil while the member cannot be reached
	away    string // why not; empty until that is known
}

// entry is one object's want and state. Only the worker that holds its key uses memory.
type entry struct {
	want   Want
	report Report
	memory memory
}

// New returns a Deliverer that does nothing until it is Run and Connected.
func New(options Options) *Deliverer {
	return &Deliverer{
		options: options,
		queue:   queue.New(),
		entries: map[object.Key]*entry{},
		waiting: map[object.Key]sets.Set[object.Key]{},
	}
}

// Run works until ctx ends.
func (d *Deliverer) Run(ctx context.Context) {
	d.queue.Run(ctx, workers, d.sync)
	d.Disconnect("is no longer served")
}

// Set replaces the want for an object and returns its state. past counts only the first time.
func (d *Deliverer) Set(want Want, past Past, priority queue.Priority) Report {
	key := want.Key()
	d.mu.Lock()
	defer d.mu.Unlock()

	e := d.entries[key]
	switch {
	case e == nil:
		e = &entry{memory: memory{uid: past.UID, unsent: past.Unsent, final: past.Final}}
		d.entries[key] = e
	case e.want == want:
		return e.report
	case scopeOf(&e.want) != scopeOf(&want):
		d.link.drop(e)
	}
	e.want = want
	d.link.add(e)

	switch {
	case d.away != "":
		e.report = Report{Phase: Stuck, Message: d.away}
	case e.report.Phase != Unknown || past.Unsent:
		e.report.Reopen()
	}
	if kind.IsContainer(key.GroupKind()) || priority == queue.First {
		d.queue.Add(queue.First, key)
	} else {
		d.queue.AddAfter(d.waves.delay(time.Now()), priority, key)
	}
	return e.report
}

// Report returns an object's want and its state.
func (d *Deliverer) Report(key object.Key) (Want, Report) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if e := d.entries[key]; e != nil {
		return e.want, e.report
	}
	return Want{}, Report{}
}

// Forget ends all work on an object, and leaves it as it is.
func (d *Deliverer) Forget(key object.Key) {
	d.mu.Lock()
	defer d.mu.Unlock()
	e := d.entries[key]
	if e == nil {
		return
	}
	delete(d.entries, key)
	d.link.drop(e)
	for _, container := range kind.Containers(e.want.Ref) {
		if d.waiting[container].Delete(key).Len() == 0 {
			delete(d.waiting, container)
		}
	}
}

// sync makes one attempt at an object's want.
func (d *Deliverer) sync(ctx context.Context, key object.Key) time.Duration {
	d.mu.Lock()
	e, l := d.entries[key], d.link
	if e == nil || l == nil {
		d.departed.Delete(key)
		d.mu.Unlock()
		return 0
	}
	a := attempt{
		Want: e.want, how: ptr.Deref(e.want.Method, Method{}), memory: &e.memory, mark: d.options.Mark, now: time.Now(), departed: &d.departed,
		client: l.client, mirror: l.watches[scopeOf(&e.want)].mirror, awaits: d.pendingContainer(e.want.Ref),
	}
	d.mu.Unlock()

	result := a.run(ctx)
	if result.recheck {
		d.options.Recheck()
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	// A result for an older want or connection says nothing of the present one, which is queued.
	if result.report.Phase == Unknown || d.entries[key] != e || e.want != a.Want || d.link != l {
		return result.retry
	}
	d.order(e, result)
	d.tell(key, e, result.report)
	return result.retry
}

func (d *Deliverer) tell(key object.Key, e *entry, report Report) {
	if e.report != report {
		e.report = report
		d.options.Changed(key)
	}
}
