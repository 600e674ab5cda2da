package hub

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"

	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/client-go/rest"

	"atoll.dev/atoll/internal/controlplane"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/registry"
	"atoll.dev/atoll/internal/render"
)

// feature is what one part of the product adds to the hub. Every field is optional.
// The API serves before start is called, and members are announced before it too.
type feature struct {
	// front sees each request first, and filter after authentication and authorization.
	front, filter func(http.Handler) http.Handler
	// admission runs after Kubernetes' own plugins and webhooks.
	admission func(authorizer.Authorizer) admission.Interface
	// setMember hears of each state of a member before the engine does, and of nil when its
	// Cluster is gone. Calls for one name never overlap.
	setMember func(name string, state *member.State)
	// holds reports whether the feature has work left on a member that is being unjoined.
	holds func(name string) bool
	// start returns once the feature is ready, without waiting for any member.
	start func(ctx context.Context, hub *runningHub) error

	// computed are resources that are not stored. Only the leader can answer for them.
	computed registry.Resources
	// tune edits the options of a term's engine.
	tune func(*engine.Options)
	// lead is like start, for what only the leader does. Its context ends with the term.
	lead func(ctx context.Context, term *term) error
}

// term is one replica's time as the leader, which alone runs the engine and writes of its own accord.
type term struct {
	hub *runningHub
	// engine is run once every feature leads.
	engine *engine.Engine
	// tasks are waited for when the term ends.
	tasks *sync.WaitGroup
}

// runningHub is what features are started with.
type runningHub struct {
	plane *controlplane.Plane
	// config acts as atoll.EngineUser.
	config     *rest.Config
	authorizer authorizer.Authorizer
	renderer   render.Renderer
	fleet      *member.Fleet
	// engine is run once every feature has started.
	engine *engine.Engine
	// sources are the engine's, by the API group of their objects. A feature adds its own.
	sources map[string]engine.Source
	// tasks are waited for when the hub stops. They end with the context of start.
	tasks sync.WaitGroup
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

func (fs features) admission(authz authorizer.Authorizer) admission.Interface {
	var steps []admission.Interface
	for _, f := range fs {
		if f.admission != nil {
			steps = append(steps, f.admission(authz))
		}
	}
	return admission.NewChainHandler(steps...)
}

func (fs features) setMember(name string, state *member.State) {
	for _, f := range fs {
		if f.setMember != nil {
			f.setMember(name, state)
		}
	}
}

// members is the fleet as the engine sees it: no Cluster is let go while a feature holds it.
type members struct {
	*member.Fleet
	features features
}

func (m members) Release(ctx context.Context, name string) error {
	if slices.ContainsFunc(m.features, func(f feature) bool { return f.holds != nil && f.holds(name) }) {
		return errors.New("the member is still being tidied")
	}
	return m.Fleet.Release(ctx, name)
}
