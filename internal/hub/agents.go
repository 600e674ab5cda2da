package hub

import (
	"context"
	"net"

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
