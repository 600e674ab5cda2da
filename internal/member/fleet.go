package member

import (
	"context"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/retry"
	"k8s.io/klog/v2"

	"atoll.dev/atoll/api/karmada/cluster"
)

// Fleet follows the hub's Clusters and the members behind them.
type Fleet struct {
	options  Options
	clusters *Client
	core     corev1client.CoreV1Interface
	// informer has the Clusters, and secrets the version of each Secret.
	informer, secrets cache.SharedIndexInformer
	seats             seats
	discoveries       discoveries
	// synced is closed once each Cluster that was stored at the start has been announced.
	synced chan struct{}
	// leading is nil except during Lead.
	leading atomic.Pointer[leadership]

	mu sync.Mutex
	// inboxes has an entry for each name that a goroutine is following.
	inboxes map[string]*inbox
}

// inbox is how the goroutines of one member are woken.
type inbox struct{ wake, recheck signal }

// Options are a Fleet's surroundings.
type Options struct {
	// Changed is called with each new State of a member, and with nil when its Cluster is gone.
	// Calls for one name never overlap. A change to a Cluster's status alone makes none.
	Changed func(name string, s *State)
	// CapacityChanged is called, at most once a second for each member, when its Capacity may have
	// more room, has become or ceased to be Known or Awaited, or has a newly unschedulable Pod. It may overlap with Changed.
	CapacityChanged func(name string)
	// DialAgent opens a connection to the API server of a member that pulls, or fails with ErrNoAgent.
	DialAgent func(ctx context.Context, name string) (net.Conn, error)
	// Paused reports whether members are to be left alone, which puts off renewing their tokens.
	Paused func() bool
}

// NewFleet returns a Fleet that does nothing until it is Run.
func NewFleet(hub *rest.Config, options Options) (*Fleet, error) {
	clusters, err := NewClient(hub)
	if err != nil {
		return nil, err
	}
	core, err := corev1client.NewForConfig(hub)
	if err != nil {
		return nil, fmt.Errorf("making a client for Secrets: %w", err)
	}
	source := cache.NewListWatchFromClient(clusters.GetClient(), "clusters", "", fields.Everything())
	f := &Fleet{
		options:     options,
		clusters:    clusters,
		core:        core,
		informer:    cache.NewSharedIndexInformer(source, &cluster.Cluster{}, 0, cache.Indexers{byCredential: credentials}),
		discoveries: newDiscoveries(),
		synced:      make(chan struct{}),
		inboxes:     map[string]*inbox{},
	}
	if err := f.watchSecrets(hub); err != nil {
		return nil, fmt.Errorf("making a watch for Secrets: %w", err)
	}
	return f, nil
}

// onAnyChange passes on the key of each object that has come, changed or gone.
func onAnyChange(changed func(key string)) cache.ResourceEventHandler {
	notice := func(obj any) {
		key, _ := cache.DeletionHandlingMetaNamespaceKeyFunc(obj) // A stored object has a name.
		changed(key)
	}
	return cache.ResourceEventHandlerFuncs{AddFunc: notice, UpdateFunc: func(_, obj any) { notice(obj) }, DeleteFunc: notice}
}

// Run follows the members until ctx ends, and returns when it has closed its connections to them.
func (f *Fleet) Run(ctx context.Context) {
	var running, announced sync.WaitGroup
	defer running.Wait()
	running.Go(func() { f.informer.RunWithContext(ctx) })
	running.Go(func() { f.secrets.RunWithContext(ctx) })

	// No member is probed before all that it could be a duplicate of is known.
	err := wait.PollUntilContextCancel(ctx, 20*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		if f.seats.hub == "" {
			f.seats.hub, _ = Identity(ctx, f.core) // A new hub is about to make its namespaces.
		}
		return f.seats.hub != "" && f.informer.HasSynced(), nil
	})
	if err != nil {
		return
	}
	for _, name := range f.informer.GetStore().ListKeys() {
		announced.Add(1)
		in, _ := f.open(name)
		running.Go(func() { f.follow(ctx, name, in, sync.OnceFunc(announced.Done)) })
	}
	handler := onAnyChange(func(name string) {
		if in, isNew := f.open(name); isNew {
			running.Go(func() { f.follow(ctx, name, in, func() {}) })
		}
	})
	if _, err := f.informer.AddEventHandler(handler); err != nil {
		return // The informer has stopped, as ctx has ended.
	}
	// The handler is told of each Cluster that exists, but not of one deleted a moment ago.
	f.wakeAll()
	announced.Wait()
	close(f.synced)
}

// open wakes the goroutine that follows name, or reports that the caller is to start it.
func (f *Fleet) open(name string) (in *inbox, isNew bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if in, ok := f.inboxes[name]; ok {
		in.wake.raise()
		return in, false
	}
	f.inboxes[name] = &inbox{wake: newSignal(), recheck: newSignal()}
	return f.inboxes[name], true
}

// follow runs, one after another, the members that come to bear a name.
func (f *Fleet) follow(ctx context.Context, name string, in *inbox, announced func()) {
	defer announced()
	ctx = klog.NewContext(ctx, klog.FromContext(ctx).WithValues("cluster", name))
	for c := f.next(name); c != nil && ctx.Err() == nil; c = f.next(name) {
		m := newMember(ctx, f, c, in)
		m.announce(c)
		announced()
		m.run(ctx)
	}
}

// next returns the named Cluster. If there is none, the name is no longer followed.
func (f *Fleet) next(name string) *cluster.Cluster {
	f.mu.Lock()
	defer f.mu.Unlock()
	c := f.stored(name)
	if c == nil {
		delete(f.inboxes, name)
	}
	return c
}

func (f *Fleet) stored(name string) *cluster.Cluster {
	obj, _, _ := f.informer.GetStore().GetByKey(name) // A look-up in memory cannot fail.
	c, _ := obj.(*cluster.Cluster)
	return c
}

// WaitForSync returns once a State has been announced for every stored Cluster. It waits for no member.
func (f *Fleet) WaitForSync(ctx context.Context) error {
	select {
	case <-f.synced:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("reading the Clusters: %w", context.Cause(ctx))
	}
}

// Recheck has a member probed and its APIs discovered soon, and a few more times in the seconds
// after, since a new API takes a moment to be listed. It does not block, and may be called at any rate.
func (f *Fleet) Recheck(name string) {
	f.notify(name, func(in *inbox) { in.recheck.raise() })
}

// notify does nothing for a name that is not followed.
func (f *Fleet) notify(name string, raise func(*inbox)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if in, ok := f.inboxes[name]; ok {
		raise(in)
	}
}

// Release lets a terminating Cluster go. It does nothing to any other.
func (f *Fleet) Release(ctx context.Context, name string) error {
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		c, err := f.clusters.Get(ctx, name, metav1.GetOptions{})
		if err != nil || c.DeletionTimestamp == nil || !slices.Contains(c.Finalizers, cluster.Finalizer) {
			return err
		}
		c.Finalizers = slices.DeleteFunc(c.Finalizers, func(s string) bool { return s == cluster.Finalizer })
		_, err = f.clusters.Update(ctx, c, asAtoll)
		return err
	})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("releasing Cluster %s: %w", name, err)
	}
	return nil
}
