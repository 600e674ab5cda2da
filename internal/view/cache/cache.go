// Package cache decides which kinds are watched on which members, and keeps their stores current.
//
// A kind is watched where a ResourceRegistry selects it, and everywhere for as long as it is in demand.
// Each watch is a feed with a goroutine of its own, so no member waits for another. When a member
// cannot be seen its objects stay, and its feeds say why.
package cache

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/view/item"
	"atoll.dev/atoll/internal/view/store"
)

const (
	// sweepInterval makes a store remember five minutes.
	sweepInterval = time.Minute
	// idleSweeps is how long a kind stays in demand after its last use.
	idleSweeps = 10
)

// Cache holds the cached kinds. It watches nothing until it has been given a registry or a demand.
type Cache struct {
	life  context.Context
	end   context.CancelFunc
	crowd *crowd
	// prompt is how long a most recent read waits for a member, whose own can take 100 ms more than the round trip.
	// grace is how long a watch must be idle for a version to count as having moved without an event.
	prompt, grace time.Duration

	mu sync.Mutex
	// members are in the order of their names.
	members    []*member.State
	registries map[string]*registry
	// named holds the registries again, under each kind that they name.
	named map[schema.GroupVersionKind][]*registry
	kinds map[item.Resource]*Kind
}

// New returns an empty cache.
func New() *Cache {
	c := &Cache{
		crowd: newCrowd(), registries: map[string]*registry{},
		named: map[schema.GroupVersionKind][]*registry{}, kinds: map[item.Resource]*Kind{},
	}
	c.prompt, c.grace = 500*time.Millisecond, 20*time.Millisecond
	c.life, c.end = context.WithCancel(context.Background())
	return c
}

// Run drops what has grown old or idle until ctx ends, and then ends every feed.
func (c *Cache) Run(ctx context.Context) {
	defer c.end()
	for sweeps := time.Tick(sweepInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-sweeps:
			c.sweep()
		}
	}
}

func (c *Cache) sweep() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, k := range c.kinds {
		k.Store.Age()
		if k.users == 0 && k.demand > 0 {
			if k.demand--; k.demand == 0 {
				c.settle(k)
			}
		}
	}
}

// SetMember records a member's state, or with nil that it has gone.
func (c *Cache) SetMember(name string, state *member.State) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch at, known := slices.BinarySearchFunc(c.members, name, func(m *member.State, name string) int { return cmp.Compare(m.Cluster.Name, name) }); {
	case known && state != nil:
		c.members[at] = state
	case known:
		c.members = slices.Delete(c.members, at, at+1)
	case state != nil:
		c.members = slices.Insert(c.members, at, state)
	}
	for _, k := range c.kinds {
		k.settle(name, state)
	}
	for gvk := range c.named {
		c.discover(gvk, state)
	}
}

// Members returns all the members, in the order of their names.
func (c *Cache) Members() []*member.State {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.members)
}

// Registered returns a resource's Kind, or nil if no registry names it.
func (c *Cache) Registered(resource item.Resource) *Kind {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.named[resource.GroupVersionKind()] == nil {
		return nil
	}
	return c.register(resource)
}

// Demand has a resource watched on every member, until a while after the last caller's release.
func (c *Cache) Demand(resource item.Resource) (k *Kind, release func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if k = c.kinds[resource]; k == nil {
		k = c.add(resource)
	}
	idle := k.demand == 0
	if k.users, k.demand = k.users+1, idleSweeps; idle {
		c.settle(k)
	}
	return k, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		k.users--
	}
}

// discover registers the resource that a member, which may be nil, has for a kind that a registry selects on it.
func (c *Cache) discover(gvk schema.GroupVersionKind, state *member.State) {
	if state == nil {
		return
	}
	plural, namespaced, served := state.APIs.Lookup(gvk)
	if served && slices.ContainsFunc(c.named[gvk], func(r *registry) bool { return r.targets(state) }) {
		c.register(item.Resource{Resource: object.Resource{Group: gvk.Group, Version: gvk.Version, Kind: gvk.Kind, Plural: plural}, Namespaced: namespaced})
	}
}

// register returns the Kind of a resource that a registry names, which it starts if need be.
func (c *Cache) register(resource item.Resource) *Kind {
	k := c.kinds[resource]
	if k == nil {
		k = c.add(resource)
		c.settle(k)
	}
	return k
}

func (c *Cache) add(resource item.Resource) *Kind {
	k := &Kind{Store: store.New(item.NewKind(resource)), cache: c, sources: map[string]*source{}}
	k.life, k.end = context.WithCancel(c.life)
	c.kinds[resource] = k
	return k
}

// settle gives a kind the right feeds on every member, or drops it whole if nobody wants it.
func (c *Cache) settle(k *Kind) {
	if resource := k.Store.Kind.Resource; k.demand == 0 && c.named[resource.GroupVersionKind()] == nil {
		k.end()
		k.Store.Close()
		clear(k.sources)
		delete(c.kinds, resource)
		return
	}
	for _, state := range c.members {
		k.settle(state.Cluster.Name, state)
	}
}
