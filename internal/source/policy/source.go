// Package policy is the source for Karmada's propagation policies. Any object on the hub is
// a template; a policy claims it, and the two make an intent. Namespaces are templates that
// need no policy to go everywhere.
package policy

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
	"atoll.dev/atoll/internal/render"
	"atoll.dev/atoll/internal/source/custody"
)

// Options are a Source's surroundings. All are required.
type Options struct {
	// Hub acts as atoll.EngineUser.
	Hub      *rest.Config
	Renderer render.Renderer
	// Wake tells the engine that the intent of some templates may have changed.
	Wake func(queue.Priority, ...object.Key)
	// IsCredential reports whether a Secret is a member's credential, which no policy matches.
	IsCredential func(namespace, name string) bool
}

// Source implements engine.Source.
type Source struct {
	options   Options
	hub       mirror.Client
	discovery *discovery.DiscoveryClient
	events    corev1client.EventsGetter

	policies     map[string]*mirror.Mirror // of every kind, by plural
	overrides    *overrideIndex
	interpreters *interpreters
	retirements  atomic.Pointer[queue.Queue] // of deleted policies, while the source leads
	rediscover   chan struct{}
	notes        custody.Notebook[notes, *notes]
	running      sync.WaitGroup

	// mu is taken under the mirrors' locks, so no mirror may be called with it held.
	mu      sync.RWMutex
	matcher *matcher
	kinds   map[schema.GroupKind]*served
	// watchLocks keep a kind's new watch from starting before the old one has left the index.
	watchLocks map[schema.GroupKind]*sync.Mutex
	templates  index[object.Key]
	// dependents finds the templates to wake when an object with a term changes.
	dependents index[object.Key]
}

// Start returns once the policies and the hub's kinds are known. It goes on watching,
// and writes nothing of its own accord, until ctx ends; Wait returns when it has stopped.
func Start(ctx context.Context, options Options) (*Source, error) {
	s := &Source{
		options: options, rediscover: make(chan struct{}, 1),
		matcher: newMatcher(), kinds: map[schema.GroupKind]*served{}, watchLocks: map[schema.GroupKind]*sync.Mutex{},
	}
	if err := s.connect(); err != nil {
		return nil, fmt.Errorf("connect to the hub: %w", err)
	}
	s.overrides, s.interpreters = newOverrideIndex(s), newInterpreters(s)
	if err := s.watchPolicies(ctx); err != nil {
		return nil, fmt.Errorf("list the policies: %w", err)
	}
	if err := s.discover(ctx); err != nil {
		return nil, fmt.Errorf("discover the hub's kinds: %w", err)
	}
	// Intents are read from other objects too, such as definitions, so none is given from a cold cache.
	var mirrors []*mirror.Mirror
	for _, k := range s.servedKinds() {
		if scheme.Scheme.Recognizes(k.mirror.Resource.GroupVersionKind()) || k.mirror.Resource.GroupKind() == kind.CRD {
			mirrors = append(mirrors, k.mirror)
		}
	}
	if err := mirror.AwaitSight(ctx, mirrors...); err != nil {
		return nil, fmt.Errorf("list the templates: %w", err)
	}
	s.running.Go(func() { s.followKinds(ctx) })
	return s, nil
}

// Lead wakes every template for a new engine, and lets deleted policies go until ctx ends.
// It may be called again once it has returned.
func (s *Source) Lead(ctx context.Context) {
	retirements := queue.New()
	s.retirements.Store(retirements)
	defer s.retirements.Store(nil)

	s.mu.Lock()
	s.notes.Reset()
	s.dependents = index[object.Key]{}
	for gk := range s.kinds {
		s.wakeUnder(kindTerm(gk))
	}
	for _, p := range s.matcher.byID {
		s.queueRetirement(p)
	}
	s.mu.Unlock()
	retirements.Run(ctx, retirers, s.retire)
}

// Wait returns once the source has stopped.
func (s *Source) Wait() {
	s.running.Wait()
}

func (s *Source) connect() (err error) {
	config := s.options.Hub
	if s.hub, err = mirror.NewClient(config); err != nil {
		return err
	}
	if s.discovery, err = discovery.NewDiscoveryClientForConfigAndClient(config, s.hub.HTTP); err != nil {
		return err
	}
	s.events, err = corev1client.NewForConfigAndClient(config, s.hub.HTTP)
	return err
}
