package hub

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/util/flowcontrol"

	"atoll.dev/atoll/internal/peers"
	"atoll.dev/atoll/internal/proxy"
	"atoll.dev/atoll/internal/registry"
)

// leader knows where the requests go that only the leader can answer.
type leader struct{ route atomic.Pointer[route] }

// route leads to one leader for one term.
type route struct {
	// address and peers are zero for this replica.
	address string
	peers   *peers.Peers
	// open ends with the route, and so do the requests that took it: a watch must not outlast its leader.
	open  context.Context //nolint:containedctx // It is the route's life, not a call's.
	close context.CancelFunc
}

// set replaces the route. It is nil while there is no leader.
func (l *leader) set(to *route) {
	if to != nil {
		to.open, to.close = context.WithCancel(context.Background())
	}
	if last := l.route.Swap(to); last != nil {
		last.close()
	}
}

// follow takes the address of another replica that leads, or "".
func (l *leader) follow(address string, peers *peers.Peers) {
	switch now := l.route.Load(); {
	case address == "":
		l.set(nil)
	case now == nil || now.address != address:
		l.set(&route{address: address, peers: peers})
	}
}

// toLeader passes on the leader's requests. It must follow the features
// that take requests meant for members, since those may name any resource.
func (r *replica) toLeader() feature {
	return feature{filter: func(here http.Handler) http.Handler {
		computed := r.storage()
		return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			if isFor(computed, req) || slices.ContainsFunc(r.features, func(f feature) bool { return f.leaders != nil && f.leaders(req) }) {
				r.leader.serve(w, req, here)
			} else {
				here.ServeHTTP(w, req)
			}
		})
	}}
}

func isFor(all []registry.Resources, r *http.Request) bool {
	info, ok := request.RequestInfoFrom(r.Context())
	if !ok || !info.IsResourceRequest {
		return false
	}
	name := strings.TrimSuffix(info.Resource+"/"+info.Subresource, "/")
	return includes(all, schema.GroupVersionResource{Group: info.APIGroup, Version: info.APIVersion, Resource: name})
}

func includes(all []registry.Resources, wanted schema.GroupVersionResource) bool {
	return slices.ContainsFunc(all, func(some registry.Resources) bool { return some[wanted.GroupVersion()][wanted.Resource] != nil })
}

func (l *leader) serve(w http.ResponseWriter, r *http.Request, here http.Handler) {
	to := l.route.Load()
	if to == nil || to.address != "" && peers.PassedOn(r) {
		proxy.Fail(w, errNoLeader)
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(to.open, cancel)()
	// No storage will say so, and until then a watch takes a seat from other requests.
	flowcontrol.WatchInitialized(ctx)
	if r = r.WithContext(ctx); to.address == "" {
		here.ServeHTTP(w, r)
	} else if to.peers.PassOn(w, r, to.address) != nil {
		proxy.Fail(w, errNoLeader)
	}
}
