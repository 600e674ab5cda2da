// Package view shows the objects of every member as those of one cluster.
//
// Three doors lead to one cache: /fleet for stock tools, and Karmada's search proxy and search path.
// Front takes a door's prefix off a request before the API server sees it, so that it is authenticated,
// authorized and limited as the same request to the hub would be. Filter then takes it back: reads
// are answered from the cache, and all else goes to the object's member, as the caller.
package view

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"

	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/client-go/rest"

	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/proxy"
	"atoll.dev/atoll/internal/view/cache"
	"atoll.dev/atoll/internal/view/catalog"
)

// View serves the doors. It asks callers to come back until it has been started.
type View struct {
	cache *cache.Cache

	// started guards the fields below it.
	started    atomic.Bool
	authorizer authorizer.Authorizer
	catalog    *catalog.Catalog
	registries *registries
}

// New returns a view of no members.
func New() *View { return &View{cache: cache.New()} }

// SetMember records a member's state, or with nil that it has gone.
func (v *View) SetMember(name string, state *member.State) { v.cache.SetMember(name, state) }

// Start opens the doors once it has read the hub's registries. Its tasks end with ctx.
func (v *View) Start(ctx context.Context, hub *rest.Config, authz authorizer.Authorizer, tasks *sync.WaitGroup) (err error) {
	v.authorizer = authz
	tasks.Go(func() { v.cache.Run(ctx) })
	if v.catalog, err = catalog.New(hub); err != nil {
		return err
	}
	if v.registries, err = startRegistries(ctx, hub, v.cache, tasks); err != nil {
		return err
	}
	v.started.Store(true)
	return nil
}

// Filter answers the requests that Front has marked, which must have been authorized since.
func (v *View) Filter(hub http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch entry, ok := r.Context().Value(entryKey{}).(*entry); {
		case !ok:
			hub.ServeHTTP(w, r)
		case !v.started.Load():
			proxy.Fail(w, proxy.ErrStarting)
		default:
			if err := v.newCall(w, r, entry, hub).serve(); err != nil {
				proxy.Fail(w, err)
			}
		}
	})
}
