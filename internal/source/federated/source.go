// Package federated is the source for KubeFed's Federated kinds. An object's template and overrides
// make its manifests. Its placement, bounded by its FederatedNamespace, pins them to clusters, unless a
// ReplicaSchedulingPreference divides its replicas. No user's spec is ever written.
package federated

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"

	"atoll.dev/atoll/api/kubefed/core"
	api "atoll.dev/atoll/api/kubefed/federated"
	"atoll.dev/atoll/api/kubefed/scheduling"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
	"atoll.dev/atoll/internal/render"
	"atoll.dev/atoll/internal/source/custody"
)

var (
	namespaces  = object.Resource{Version: "v1", Kind: "Namespace", Plural: "namespaces"}
	typeConfigs = object.Resource{
		Group: core.GroupVersion.Group, Version: core.GroupVersion.Version, Kind: "FederatedTypeConfig", Plural: "federatedtypeconfigs",
	}
	preferences = object.Resource{
		Group: scheduling.GroupVersion.Group, Version: scheduling.GroupVersion.Version,
		Kind: "ReplicaSchedulingPreference", Plural: "replicaschedulingpreferences",
	}
)

// Options are a Source's surroundings. All are required.
type Options struct {
	// Hub acts as atoll.EngineUser.
	Hub      *rest.Config
	Renderer render.Renderer
	// Wake tells the engine that the intent of some objects may have changed.
	Wake func(queue.Priority, ...object.Key)
}

// Source implements engine.Source. It hears of members and takes part in admission before it is started.
type Source struct {
	// scope is the namespace that the hub is confined to, if it is.
	scope   string
	options Options
	hub     mirror.Client

	namespaces, typeConfigs, preferences *mirror.Mirror
	// configuring holds the type configs that have changed.
	configuring *queue.Queue
	// leading says that an engine hears of changes, and that their status may be written.
	leading    atomic.Bool
	households households
	notes      custody.Notebook[notes, *notes]
	fleet      atomic.Pointer[fleet]
	// start runs a function in the background for as long as the source lives.
	start   func(func(context.Context))
	running sync.WaitGroup

	// mu may be taken under a mirror's lock, so no mirror is called with it held.
	mu sync.RWMutex
	// types and watches are by federated kind. A watch outlasts its type, as its objects may.
	types   map[string]core.FederatedTypeConfigSpec
	watches map[string]*mirror.Mirror
}

// New returns a source for all namespaces or, as in KubeFed's limited scope, for the one given.
func New(scope string) *Source {
	s := &Source{scope: scope, types: typesOf(nil), watches: map[string]*mirror.Mirror{}}
	s.fleet.Store(&fleet{})
	return s
}

// Start returns once the types are known. It goes on watching, and writes nothing of its own accord,
// until ctx ends; Wait returns when it has stopped.
func (s *Source) Start(ctx context.Context, options Options) (err error) {
	if s.hub, err = mirror.NewClient(options.Hub); err != nil {
		return fmt.Errorf("connect to the hub: %w", err)
	}
	s.options, s.configuring = options, queue.New()
	s.start = func(run func(context.Context)) { s.running.Go(func() { run(ctx) }) }

	s.namespaces = s.follow(namespaces, s.namespaceChanged)
	s.typeConfigs = s.follow(typeConfigs, s.queueConfig)
	s.preferences = s.follow(preferences, s.preferenceChanged)
	listing, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if err := mirror.AwaitSight(listing, s.namespaces, s.typeConfigs, s.preferences); err != nil {
		return fmt.Errorf("list KubeFed's type configs and preferences: %w", err)
	}
	s.loadTypes()
	s.start(func(ctx context.Context) { s.configuring.Run(ctx, 1, s.configure) })
	return nil
}

// Lead wakes every object for a new engine, and keeps the status of type configs until ctx ends.
// It may be called again once it has returned.
func (s *Source) Lead(ctx context.Context) {
	s.leading.Store(true)
	defer s.leading.Store(false)
	s.notes.Reset()
	for _, m := range s.allWatches() {
		s.wakeAll(m)
	}
	s.typeConfigs.Each(s.queueConfig)
	<-ctx.Done()
}

func (s *Source) queueConfig(config *object.Object) {
	s.configuring.Add(queue.Routine, typeConfigs.Key(config.Namespace, config.Name))
}

// Wait returns once the source has stopped.
func (s *Source) Wait() {
	s.running.Wait()
}

// follow watches a resource whose objects only bear on federated ones.
func (s *Source) follow(resource object.Resource, changed func(*object.Object)) *mirror.Mirror {
	m := &mirror.Mirror{Client: s.hub, Resource: resource, Changed: either(changed)}
	s.start(m.Run)
	return m
}

// either passes on an object as it now is, or as it last was.
func either(changed func(*object.Object)) func(before, after *object.Object) {
	return func(before, after *object.Object) { changed(cmp.Or(after, before)) }
}

func (s *Source) namespaceChanged(o *object.Object) {
	s.options.Wake(queue.Routine, keyOf(api.NamespaceKind, o.Name, o.Name))
}

func (s *Source) preferenceChanged(o *object.Object) {
	s.options.Wake(queue.Routine, keyOf(scheduling.FederatedDeployment, o.Namespace, o.Name), keyOf(scheduling.FederatedReplicaSet, o.Namespace, o.Name))
}

func keyOf(kind, namespace, name string) object.Key {
	return object.Key{Group: api.GroupVersion.Group, Kind: kind, Namespace: namespace, Name: name}
}
