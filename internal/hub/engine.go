package hub

import (
	"context"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/client-go/dynamic"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/computed"
	"atoll.dev/atoll/internal/controlplane"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
	"atoll.dev/atoll/internal/rebalance"
	"atoll.dev/atoll/internal/registry"
	"atoll.dev/atoll/internal/render"
	"atoll.dev/atoll/internal/source/policy"
	"atoll.dev/atoll/internal/taint"
)

// propagation joins the engine to the API server, which starts first.
type propagation struct {
	board      *computed.Board
	agents     *agents
	features   features
	authorizer authorizer.Authorizer
	// source and client are nil until the engine has started.
	source atomic.Pointer[policy.Source]
	client atomic.Pointer[dynamic.DynamicClient]
}

func newPropagation(options Options) *propagation {
	agents := newAgents()
	return &propagation{
		board: computed.NewBoard(), agents: agents,
		features: features{
			agents.feature(), newView(), newProxy(), newWorks(), newWorkSets(), newKubeFed(options), newFederated(options), newServices(),
			newRollouts(), newHolds(options), newInsight(), newRecovery(), newObserving(),
		},
	}
}

// admission runs after all other mutation.
func (p *propagation) admission(authz authorizer.Authorizer) admission.Interface {
	return admission.NewChainHandler(claimTemplates{&p.source}, requireGrants{authz}, guardDefinitions{&p.client})
}

// storage returns the resources that are computed rather than stored.
func (p *propagation) storage() []registry.Resources {
	all := []registry.Resources{p.board.Resources()}
	for _, f := range p.features {
		all = append(all, f.computed)
	}
	return all
}

// policyWritten is called after each create or update of a policy, before the response is sent.
func (p *propagation) policyWritten(resource, resourceVersion string) {
	if source := p.source.Load(); source != nil {
		source.CatchUp(resource, resourceVersion)
	}
}

// start is called once the API is ready. What it starts runs until ctx ends, and has stopped when wait returns.
func (p *propagation) start(ctx context.Context, plane *controlplane.Plane, identity []byte) (wait func(), err error) {
	config := plane.Client(atoll.EngineUser)
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	renderer := render.Renderer{Identity: identity, Defaults: withDefaults}
	options := engine.Options{
		Store: binding.Store{KV: plane.Store()}, Renderer: renderer, Deliverer: p.agents.deliverer, Publish: p.board.Publish,
	}
	for _, f := range p.features {
		if f.tune != nil {
			f.tune(&options)
		}
	}
	placer, err := engine.New(ctx, options)
	if err != nil {
		return nil, err
	}

	var fleet *member.Fleet
	setMember := func(name string, state *member.State) {
		p.features.setMember(name, state)
		placer.SetMember(members{fleet, p.features}, name, state)
		if state == nil {
			return
		}
		// A Secret that has become a credential must lose any claim on it.
		for _, ref := range []*cluster.SecretReference{state.Cluster.Spec.SecretRef, state.Cluster.Spec.ImpersonatorSecretRef} {
			if ref != nil {
				placer.Wake(queue.First, object.Key{Kind: kind.Secret.Kind, Namespace: ref.Namespace, Name: ref.Name})
			}
		}
	}
	if fleet, err = member.NewFleet(config, p.agents.fleetOptions(member.Options{Changed: setMember, CapacityChanged: placer.RoomChanged})); err != nil {
		return nil, err
	}
	hub := &runningHub{
		plane: plane, config: config, authorizer: p.authorizer, renderer: renderer, fleet: fleet, engine: placer, sources: map[string]engine.Source{},
	}
	running := &hub.tasks
	running.Go(func() { fleet.Run(ctx) })
	if err := fleet.WaitForSync(ctx); err != nil {
		return nil, err
	}

	source, err := policy.Start(ctx, policy.Options{Hub: config, Renderer: renderer, Wake: placer.Wake, IsCredential: fleet.IsCredential})
	if err != nil {
		return nil, err
	}
	running.Go(source.Wait)
	for _, f := range p.features {
		if f.start != nil {
			if err := f.start(ctx, hub); err != nil {
				return nil, err
			}
		}
	}
	for _, f := range p.features {
		if f.lead != nil {
			if err := f.lead(ctx, &term{hub: hub, engine: placer, tasks: running}); err != nil {
				return nil, err
			}
		}
	}
	running.Go(func() { placer.Run(ctx, source, hub.sources) })
	for _, control := range []func() error{
		func() error { return taint.Run(ctx, config) },
		func() error { return rebalance.Run(ctx, config, placer.Rebalance) },
	} {
		running.Go(func() {
			if err := control(); err != nil && ctx.Err() == nil {
				klog.FromContext(ctx).Error(err, "A controller has stopped")
			}
		})
	}
	p.source.Store(source)
	p.client.Store(client)
	return running.Wait, nil
}

// withDefaults completes an object as the API server does, or returns nil if its kind is not built in.
func withDefaults(tree object.Tree) object.Tree {
	gvk := schema.FromAPIVersionAndKind(object.At[string](tree, "apiVersion"), object.At[string](tree, "kind"))
	typed, err := legacyscheme.Scheme.New(gvk)
	if err != nil || runtime.DefaultUnstructuredConverter.FromUnstructured(tree, typed) != nil {
		return nil
	}
	legacyscheme.Scheme.Default(typed)
	defaulted, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	return defaulted
}
