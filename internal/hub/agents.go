package hub

import (
	"context"
	"net"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/internal/agent/gate"
	"atoll.dev/atoll/internal/agent/relay"
	"atoll.dev/atoll/internal/agent/tunnel"
	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/member"
)

// agents serves the members that dial in.
type agents struct{ gate *gate.Gate }

func newAgents() *agents { return &agents{gate.New()} }

func (a *agents) feature() feature {
	return feature{
		front:     a.gate.Front,
		admission: func(authorizer.Authorizer) admission.Interface { return keepAgentKey{} },
		setMember: a.gate.SetMember,
		start: func(ctx context.Context, hub *runningHub) error {
			clusters, err := member.NewClient(hub.config)
			if err == nil {
				a.gate.Open(ctx, gate.Hub{Clusters: clusters, Connected: hub.fleet.Recheck, Restore: hub.pause.Restore().Epoch, Peers: hub.peers})
			}
			return err
		},
	}
}

// deliverers makes those of a term. A pull member's stands in for its agent's.
func (a *agents) deliverers(t *term) func(*member.State, deliver.Options) engine.Deliverer {
	epoch := relay.Epoch{Restore: t.hub.pause.Restore().Epoch, Term: t.number}
	return func(state *member.State, options deliver.Options) engine.Deliverer {
		line := a.gate.Line(state.Cluster.Name)
		if line == nil {
			return deliver.New(options)
		}
		return relay.NewStandIn(options, state.Cluster.UID, epoch, func(ctx context.Context) (net.Conn, error) {
			return line.Open(ctx, tunnel.Delivery)
		})
	}
}

// keepAgentKey undoes what anyone but the hub writes about an agent's key. So replacing a Cluster
// does not lock its agent out, and making one again from an export does not let the old agent back in.
type keepAgentKey struct{}

func (keepAgentKey) Handles(operation admission.Operation) bool {
	return operation == admission.Create || operation == admission.Update
}

func (keepAgentKey) Admit(_ context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	written, ok := a.GetObject().(metav1.Object)
	if !ok || a.GetResource() != cluster.GroupVersion.WithResource("clusters") || a.GetUserInfo().GetName() == atoll.EngineUser {
		return nil
	}
	delete(written.GetAnnotations(), atoll.AgentKeyAnnotation)
	if stored, ok := a.GetOldObject().(metav1.Object); ok {
		if key := stored.GetAnnotations()[atoll.AgentKeyAnnotation]; key != "" {
			written.SetAnnotations(labels.Merge(written.GetAnnotations(), labels.Set{atoll.AgentKeyAnnotation: key}))
		}
	}
	return nil
}
