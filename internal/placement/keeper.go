package placement

import (
	"context"
	"errors"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/placement/choice"
	"atoll.dev/atoll/internal/queue"
	"atoll.dev/atoll/internal/source/custody"
)

const (
	// gather lets the changes to many members cost one look at each Placement.
	gather      = 50 * time.Millisecond
	failedPause = 5 * time.Second
)

// Cluster sets are few and cheap, so they share one key. A change to one bears on the bindings of any namespace.
var everySet, everyBinding = clusterSets.Key("", ""), bindings.Key("", "")

// Options are a Decider's surroundings. All are required.
type Options struct {
	// Hub acts as atoll.EngineUser.
	Hub   mirror.Client
	KV    clientv3.KV
	Shelf *DecisionShelf
	// Changed hears that the decisions of a namespace, or of all for "", may have changed. It must not block.
	Changed func(namespace string)
}

// keeper writes what follows from the decisions, one key at a time.
type keeper struct {
	*Decider
	store store
	queue *queue.Queue
	shelf *DecisionShelf
	shown map[types.NamespacedName]shown
}

// New returns a Decider that knows the stored decisions. It must hear of every member before it is Run or asked.
func New(ctx context.Context, options Options) (*Decider, error) {
	d := newDecider(options.Changed)
	d.keeper = &keeper{Decider: d, store: store{options.KV}, queue: queue.New(), shelf: options.Shelf, shown: map[types.NamespacedName]shown{}}
	d.placements = &mirror.Mirror{Client: options.Hub, Resource: Placements, Changed: d.placementChanged}
	d.sets = &mirror.Mirror{Client: options.Hub, Resource: clusterSets, Changed: d.setChanged}
	d.bindings = &mirror.Mirror{Client: options.Hub, Resource: bindings, Changed: d.bindingChanged}

	memories, err := d.keeper.store.load(ctx)
	for key, memory := range memories {
		d.remember(d.entry(key), memory)
		d.keeper.add(Placements.Key(key.Namespace, key.Name))
	}
	return d, err
}

// Run watches, and keeps the statuses and the shelf, until ctx ends.
func (d *Decider) Run(ctx context.Context) {
	var watches sync.WaitGroup
	defer watches.Wait()
	for _, m := range []*mirror.Mirror{d.placements, d.sets, d.bindings} {
		watches.Go(func() { m.Run(ctx) })
	}
	k := d.keeper
	// A reader would take a decision that is missing for one that is empty.
	if wait.PollUntilContextCancel(ctx, gather, false, func(ctx context.Context) (bool, error) { return k.showAll(ctx) == nil, nil }) == nil {
		k.shelf.Open()
	}
	defer k.shelf.Close()
	k.add(everySet)
	k.queue.Run(ctx, 1, k.sync)
}

// add does nothing in a plan.
func (k *keeper) add(key object.Key) {
	if k != nil {
		k.queue.AddAfter(gather, queue.Routine, key)
	}
}

func (k *keeper) showAll(ctx context.Context) error {
	if err := k.placements.Err(); err != nil {
		return err
	}
	for _, placement := range all(k.placements) {
		decision, err := k.decide(ctx, placement)
		if err != nil {
			return err
		}
		k.show(placement, decision)
	}
	return nil
}

func (k *keeper) sync(ctx context.Context, key object.Key) (again time.Duration) {
	var err error
	switch {
	case key == everySet:
		err = k.syncSets(ctx)
	case key == everyBinding:
		k.bindings.Each(func(binding *object.Object) { k.add(bindings.Key(binding.Namespace, binding.Name)) })
	case key.Kind == bindings.Kind:
		err = k.syncBinding(ctx, key)
	default:
		again, err = k.syncPlacement(ctx, types.NamespacedName{Namespace: key.Namespace, Name: key.Name})
	}
	switch {
	case err == nil:
		return again
	case errors.Is(err, engine.ErrNotYet), apierrors.IsConflict(err), apierrors.IsNotFound(err), apierrors.IsAlreadyExists(err):
		return gather
	case ctx.Err() == nil:
		klog.FromContext(ctx).Error(err, "Cannot keep a status, and will keep trying", "kind", key.Kind)
	}
	return failedPause
}

func (k *keeper) syncPlacement(ctx context.Context, key types.NamespacedName) (again time.Duration, err error) {
	placement, err := custody.Get(k.placements, key.Namespace, key.Name)
	if err != nil {
		return 0, err
	}
	if placement.Object == nil {
		return 0, k.drop(ctx, key, &placement)
	}
	decision, err := k.decide(ctx, placement.Object)
	if err != nil {
		return 0, err
	}
	if !decision.Due.IsZero() {
		again = max(time.Until(decision.Due), time.Millisecond)
	}
	return again, tellPlacement(ctx, &placement, decision, k.show(placement.Object, decision))
}

// drop forgets a Placement that is gone. The sets that name it keep their copies by themselves.
func (k *keeper) drop(ctx context.Context, key types.NamespacedName, placement *custody.Object) error {
	e := k.entry(key)
	e.turn.Lock()
	defer e.turn.Unlock()
	if err := placement.ConfirmAbsence(ctx); err != nil {
		return err
	}
	if err := k.store.delete(ctx, key); err != nil {
		return err
	}
	k.shelf.Put(key, nil)
	delete(k.shown, key)
	k.mu.Lock()
	defer k.mu.Unlock()
	k.remember(e, choice.Memory{})
	delete(k.entries, key)
	return nil
}
