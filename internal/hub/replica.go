package hub

import (
	"context"
	"sync/atomic"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/internal/computed"
	"atoll.dev/atoll/internal/controlplane"
	"atoll.dev/atoll/internal/election"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/hub/admit"
	"atoll.dev/atoll/internal/hub/upkeep"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/pause"
	"atoll.dev/atoll/internal/peers"
	"atoll.dev/atoll/internal/queue"
	"atoll.dev/atoll/internal/registry"
	"atoll.dev/atoll/internal/render"
	"atoll.dev/atoll/internal/source/federated"
	"atoll.dev/atoll/internal/source/policy"
)

// replica is one process of a hub, which may be the only one. It is made before
// its API server, whose hooks lead to it, and started once that is ready.
type replica struct {
	options   Options
	leader    leader
	board     *computed.Board
	members   *member.Table
	agents    *agents
	features  features
	admission admit.Hub
	// engine is offered once every feature leads.
	engine leaderOnly[engine.Engine]
	// hub is nil until the API is ready.
	hub atomic.Pointer[runningHub]
	// source and client are nil until the replica has started.
	source atomic.Pointer[policy.Source]
	client atomic.Pointer[dynamic.DynamicClient]
}

func newReplica(options Options) *replica {
	r := &replica{options: options, board: computed.NewBoard(), members: &member.Table{}, agents: newAgents()}
	ocm, kubeFed, federatedSource := newOCMSources(), newKubeFedPlane(options), federated.New(options.KubeFedNamespace)
	r.features = features{
		r.agents.feature(), r.fromPeers(), newView(), newProxy(r.members), r.toLeader(),
		newWorks(ocm), newWorkSets(ocm), kubeFed.feature(), newFederated(federatedSource), newServices(),
		newRollouts(&r.engine), newHolds(options, &r.engine), newCredentials(r.agents), newInsight(), newRecovery(), newObserving(),
	}
	r.admission = admit.Hub{
		Works: ocm.works, Federated: federatedSource, KubeFedNamespace: kubeFed.namespace,
		Templates: r.source.Load, Client: r.client.Load, KubeFedTypes: kubeFed.types.Load,
	}
	return r
}

// storage returns the resources that are computed rather than stored.
func (r *replica) storage() []registry.Resources {
	all := []registry.Resources{r.board.Resources()}
	for _, f := range r.features {
		all = append(all, f.computed)
	}
	return all
}

func (r *replica) newRunningHub(ctx context.Context, plane *controlplane.Plane) (*runningHub, error) {
	identity, err := loadIdentity(ctx, plane.Store())
	if err != nil {
		return nil, err
	}
	hub := &runningHub{
		plane: plane, config: guardedClient(plane, atoll.EngineUser), authorizer: plane.Authorizer(), members: r.members,
		renderer: render.Renderer{Identity: identity, Defaults: withDefaults}, sources: map[string]engine.Source{},
	}
	if hub.pause, err = pause.Load(ctx, plane.Store()); err != nil {
		return nil, err
	}
	if hub.address = r.options.address(plane.URL()); r.options.Etcd.Outside() {
		hub.peers = peers.New(plane.Store(), hub.address, plane.PeerTransport())
	}
	r.hub.Store(hub)
	return hub, nil
}

// start sets going what runs on every replica, as the hub's tasks.
func (r *replica) start(ctx context.Context, hub *runningHub) error {
	client, err := dynamic.NewForConfig(hub.config)
	if err != nil {
		return err
	}
	if hub.peers != nil {
		hub.tasks.Go(func() { hub.peers.Run(ctx) })
		if err := hub.peers.AwaitKnown(ctx); err != nil {
			return err
		}
	}
	if err := controlplane.Persist(ctx, func() error { return createNamespaces(ctx, hub.plane.Client(upkeep.User)) }); err != nil {
		return err
	}
	hub.fleet, err = member.NewFleet(hub.config, member.Options{
		Changed:         func(name string, state *member.State) { r.setMember(hub, name, state) },
		CapacityChanged: hub.roomChanged,
		DialAgent:       r.agents.gate.DialAPI,
		Paused:          hub.pause.On,
	})
	if err != nil {
		return err
	}
	hub.tasks.Go(func() { hub.fleet.Run(ctx) })
	if err := hub.fleet.WaitForSync(ctx); err != nil {
		return err
	}
	hub.templates, err = policy.Start(ctx, policy.Options{Hub: hub.config, Renderer: hub.renderer, Wake: hub.wake, IsCredential: hub.fleet.IsCredential})
	if err != nil {
		return err
	}
	hub.tasks.Go(hub.templates.Wait)
	if err := r.features.start(ctx, hub); err != nil {
		return err
	}
	r.source.Store(hub.templates)
	r.client.Store(client)
	return nil
}

func (r *replica) setMember(hub *runningHub, name string, state *member.State) {
	r.features.setMember(name, state)
	r.members.Set(name, state)
	if state == nil {
		return
	}
	// A Secret that has become a credential must lose any claim on it.
	for _, ref := range []*cluster.SecretReference{state.Cluster.Spec.SecretRef, state.Cluster.Spec.ImpersonatorSecretRef} {
		if ref != nil {
			hub.wake(queue.First, object.Key{Kind: kind.Secret.Kind, Namespace: ref.Namespace, Name: ref.Name})
		}
	}
}

// guardedClient is like Plane.Client, but sends nothing for a term whose time is up.
func guardedClient(plane *controlplane.Plane, user string) *rest.Config {
	config := plane.Client(user)
	config.Wrap(election.Guard)
	return config
}
