package hub

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"

	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/client-go/rest"

	"atoll.dev/atoll/internal/controlplane"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/pause"
	"atoll.dev/atoll/internal/peers"
	"atoll.dev/atoll/internal/queue"
	"atoll.dev/atoll/internal/registry"
	"atoll.dev/atoll/internal/render"
	"atoll.dev/atoll/internal/source/policy"
)

// feature is what one part of the product adds to the hub. Every field is optional.
// The API serves before start is called, and members are announced before it too.
type feature struct {
	// front sees each request first, and filter after authentication and authorization.
	front, filter func(http.Handler) http.Handler
	// setMember hears of each state of a member before the engine does, and of nil when its
	// Cluster is gone. Calls for one name never overlap.
	setMember func(name string, state *member.State)
	// holds reports whether the feature has work left on a member that is being unjoined.
	holds func(name string) bool
	// catchUp returns once the feature has seen a write to a policy of its own.
	catchUp func(resource, resourceVersion string)
	// start runs on every replica, and returns once the feature is ready, without waiting for any member.
	start func(ctx context.Context, hub *runningHub) error

	// computed are resources that are not stored. Only the leader can answer for them.
	computed registry.Resources
	// stored edits the storage of the kinds that are kept in etcd, before it is served.
	stored func(registry.Resources)
	// leaders picks out further requests that only the leader can answer. They have been authorized.
	leaders func(*http.Request) bool
	// tune edits the options of a term's engine.
	tune func(*term, *engine.Options)
	// lead is like start, for what only the leader does. Its context ends with the term.
	lead func(ctx context.Context, term *term) error
}

// runningHub is what features are started with.
type runningHub struct {
	plane *controlplane.Plane
	// config acts as atoll.EngineUser.
	config     *rest.Config
	authorizer authorizer.Authorizer
	renderer   render.Renderer
	fleet      *member.Fleet
	members    *member.Table
	pause      *pause.Switch
	// address is where the other replicas reach this one.
	address string
	// peers is nil on the embedded store, where there are no other replicas.
	peers     *peers.Peers
	templates *policy.Source
	// sources are the engine's, by the API group of their objects. A feature adds its own.
	sources map[string]engine.Source
	// tasks are waited for when the hub stops. They end with the context of start.
	tasks sync.WaitGroup
	// leading is nil unless this replica is the leader.
	leading atomic.Pointer[term]
}

// wake tells the engine that the intent of some sources may have changed. Between
// terms nobody hears it, so a source wakes all that it has when it begins to lead.
func (h *runningHub) wake(priority queue.Priority, sources ...object.Key) {
	if t := h.leading.Load(); t != nil {
		t.engine.Wake(priority, sources...)
	}
}

func (h *runningHub) roomChanged(cluster string) {
	if t := h.leading.Load(); t != nil {
		t.engine.RoomChanged(cluster)
	}
}

type features []feature

func (fs features) front(next http.Handler) http.Handler {
	return fs.wrap(next, func(f feature) func(http.Handler) http.Handler { return f.front })
}

func (fs features) filter(next http.Handler) http.Handler {
	return fs.wrap(next, func(f feature) func(http.Handler) http.Handler { return f.filter })
}

// wrap lets the earlier feature see a request first.
func (fs features) wrap(next http.Handler, of func(feature) func(http.Handler) http.Handler) http.Handler {
	for i := len(fs) - 1; i >= 0; i-- {
		if wrapper := of(fs[i]); wrapper != nil {
			next = wrapper(next)
		}
	}
	return next
}

func (fs features) setMember(name string, state *member.State) {
	for _, f := range fs {
		if f.setMember != nil {
			f.setMember(name, state)
		}
	}
}

func (fs features) start(ctx context.Context, hub *runningHub) error {
	for _, f := range fs {
		if f.start != nil {
			if err := f.start(ctx, hub); err != nil {
				return err
			}
		}
	}
	return nil
}

func (fs features) lead(ctx context.Context, term *term) error {
	for _, f := range fs {
		if f.lead != nil {
			if err := f.lead(ctx, term); err != nil {
				return err
			}
		}
	}
	return nil
}
