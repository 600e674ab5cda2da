package relay

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"atoll.dev/atoll/internal/agent/state"
	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
)

// Keeper is the agent's side. It keeps the member as the hub last wanted it, whether or not the hub is there.
//
// An order is on disk before it is carried out. Otherwise a crash could bring back an older one,
// and with it an old version or a deleted object.
type Keeper struct {
	member mirror.Client
	store  *state.Store
	// changed has the keys whose past may need storing, and news those to report on in the present call.
	changed *backlog
	news    atomic.Pointer[backlog]
	recheck atomic.Bool
	// serving is held for the length of a call.
	serving sync.Mutex

	mu        sync.Mutex
	service   service
	deliverer *deliver.Deliverer // nil until there is a hub to serve
	working   bool               // whether deliverer is connected
	stop      func()
	kept      map[object.Key]*kept
	// caller is the latest to have been let in, and cutOff ends its call.
	caller hello
	cutOff context.CancelFunc
}

// service is whom a Keeper works for.
type service struct {
	Hub hello `json:"hub"`
	// Dismissed says that the hub has refused the agent since it last said hello.
	Dismissed bool `json:"dismissed"`
}

// kept is one object's order and state.
type kept struct {
	order *order
	want  deliver.Want
	// number is that of the order in the present call.
	number uint64
	// report is the last that was looked at, and version stands for it.
	report  deliver.Report
	version uint64
}

// NewKeeper returns a Keeper that has read the stored orders. It must be Run.
// It acts on them only after Resume or the hub's hello, since the hub may have dismissed it meanwhile.
func NewKeeper(member mirror.Client, store *state.Store) (*Keeper, error) {
	k := &Keeper{member: member, store: store, changed: newBacklog(), stop: func() {}}
	return k, k.load()
}

// Run works until ctx ends, or until the store fails.
func (k *Keeper) Run(ctx context.Context) error {
	err := k.changed.drain(ctx, k.remember)
	if ctx.Err() != nil {
		err = k.remember(k.changed.take())
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.stop()
	return err
}

// Resume starts to repair by the stored orders, for want of a hub.
func (k *Keeper) Resume() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.work()
}

func (k *Keeper) work() {
	if k.deliverer != nil && !k.working && !k.service.Dismissed {
		k.deliverer.Connect(k.member)
		k.working = true
	}
}

// Dismiss stops all repairs until the hub next says hello. The orders are kept, should the refusal be a mistake.
func (k *Keeper) Dismiss() error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.deliverer == nil || k.service.Dismissed {
		return nil
	}
	k.deliverer.Disconnect("has an agent that the hub refused")
	k.working, k.service.Dismissed = false, true
	return k.store.Write(map[string]any{serviceRecord: k.service})
}

// enlist puts the Keeper at the service of a hub. What it holds for another is forgotten, and stays on the member.
func (k *Keeper) enlist(hub hello) error {
	if k.deliverer != nil && k.service == (service{Hub: hub}) {
		return nil
	}
	records := map[string]any{serviceRecord: service{Hub: hub}}
	if !hub.continues(k.service.Hub) {
		for key := range k.kept {
			records[orderRecord(key)] = nil
		}
	}
	if err := k.store.Write(records); err != nil {
		return err
	}
	if k.deliverer == nil || !hub.continues(k.service.Hub) {
		k.start(hub.Mark)
	}
	k.service = service{Hub: hub}
	return nil
}

// start replaces the Deliverer with one that has no wants.
func (k *Keeper) start(mark string) {
	k.stop()
	d := deliver.New(deliver.Options{Mark: mark, Changed: func(key object.Key) { k.announce(key) }, Recheck: func() {
		k.recheck.Store(true)
		k.announce()
	}})
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { d.Run(ctx) })
	k.deliverer, k.working, k.kept = d, false, map[object.Key]*kept{}
	k.stop = func() { cancel(); running.Wait() }
}

// announce takes no lock of the Keeper's, since the Deliverer calls it under its own.
func (k *Keeper) announce(keys ...object.Key) {
	k.changed.add(keys...)
	if news := k.news.Load(); news != nil {
		news.add(keys...)
	}
}

// set hands an order to the Deliverer.
func (k *Keeper) set(o *order, want deliver.Want, number uint64) {
	key := want.Key()
	e := k.kept[key]
	if e == nil {
		e = &kept{}
		k.kept[key] = e
	}
	// The Deliverer tells wants apart by their pointers, and would start on an equal one afresh.
	if e.order != nil && e.order.Tag == o.Tag {
		o.Want, o.Manifest, want = e.order.Want, e.order.Manifest, e.want
	}
	e.order, e.want, e.number = o, want, number
	if k.deliverer.Set(want, o.Past, o.Priority).Phase >= deliver.Done {
		k.announce(key)
	}
	o.Past.Unsent = false
}

func (k *Keeper) forget(key object.Key) {
	delete(k.kept, key)
	k.deliverer.Forget(key)
}

// look brings an object's report and its version up to date.
func (k *Keeper) look(key object.Key, e *kept) {
	if _, report := k.deliverer.Report(key); report != e.report || e.version == 0 {
		e.report, e.version = report, rand.Uint64()|1 //nolint:gosec // It need only differ from those before a restart.
	}
}
