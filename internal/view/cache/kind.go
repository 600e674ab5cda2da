package cache

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/util/sets"

	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/view/item"
	"atoll.dev/atoll/internal/view/store"
)

// Kind is one cached resource.
type Kind struct {
	Store *store.Store
	cache *Cache
	// life ends when the kind is dropped.
	life context.Context
	end  context.CancelFunc

	// The cache's lock guards the rest.

	// users counts the requests that hold the kind in demand, and demand the sweeps that it has left without any.
	users, demand int
	// sources are by cluster.
	sources map[string]*source
}

// source is where a kind's objects of one cluster come from.
type source struct {
	// feeds are in the order of their namespaces.
	feeds  []*feed
	prober *prober
	// registered are the namespaces that registries select.
	registered store.Namespaces
}

// settle starts and stops the feeds of one member, which is nil if it has gone. It leaves alone those that are right.
func (k *Kind) settle(cluster string, state *member.State) {
	resource := k.Store.Kind.Resource
	if state == nil || !mayServe(state, resource) {
		k.follow(cluster, state, nil, nil)
		return
	}
	gvk, registered := resource.GroupVersionKind(), store.Namespaces{}
	for _, r := range k.cache.named[gvk] {
		if r.targets(state) {
			registered.Insert(r.kinds[gvk]...)
		}
	}
	if registered.Has("") || len(registered) > 0 && !resource.Namespaced {
		registered = sets.New("")
	}
	followed := registered
	if k.demand > 0 {
		followed = sets.New("")
	}
	k.follow(cluster, state, followed, registered)
}

// mayServe is true too of a member that has never been seen, so that callers are told that it is missing.
func mayServe(state *member.State, resource item.Resource) bool {
	gvk := resource.GroupVersionKind()
	if plural, namespaced, ok := state.APIs.Lookup(gvk); ok {
		return plural == resource.Plural && namespaced == resource.Namespaced
	}
	plural, _ := state.APIs.Resource(gvk)
	return state.Conn == nil && (plural == resource.Plural || len(state.APIs.Enablements()) == 0)
}

// follow gives a cluster one feed for each followed namespace.
func (k *Kind) follow(cluster string, state *member.State, followed, registered store.Namespaces) {
	s, kept := cmp.Or(k.sources[cluster], &source{}), map[string]*feed{}
	for _, f := range s.feeds {
		if followed.Has(f.namespace) {
			kept[f.namespace] = f
		} else {
			f.stop()
		}
	}
	k.Store.Scope(cluster, followed, registered)
	if len(followed) == 0 {
		delete(k.sources, cluster)
		return
	}
	k.sources[cluster], s.feeds, s.registered = s, nil, registered
	if s.prober == nil || s.prober.conn != state.Conn {
		s.prober = &prober{kind: k, cluster: cluster, conn: state.Conn}
	}
	for _, namespace := range sets.List(followed) {
		f := kept[namespace]
		if f == nil {
			f = k.newFeed(cluster, namespace)
		}
		f.connect(k.life, state)
		s.feeds = append(s.feeds, f)
	}
}
