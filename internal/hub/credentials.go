package hub

import (
	"context"
	"slices"
	"sync"
	"time"

	"atoll.dev/atoll/internal/agent/tunnel"
	"atoll.dev/atoll/internal/credentials"
	"atoll.dev/atoll/internal/member"
)

// pinWait is how long a rotation waits for agents. One that is missed learns the new pin when it next connects.
const pinWait = 5 * time.Second

// newCredentials issues users' certificates, rotates the hub's keys and keeps the ready-made roles.
func newCredentials(agents *agents) feature {
	var current leaderOnly[credentials.Service]
	return feature{
		computed: credentials.Resources(current.get),
		lead: func(ctx context.Context, term *term) error {
			hub := term.hub
			service := credentials.New(credentials.Options{
				Keys: hub.plane.Keys(), Authorizer: hub.authorizer,
				TellAgents: func(ctx context.Context, pin string) []string { return agents.sendPin(ctx, hub.members.All(), pin) },
			})
			term.tasks.Go(func() { service.Run(ctx) })
			term.tasks.Go(func() { keepRoles(ctx, hub.config) })
			current.set(ctx, service)
			return nil
		},
	}
}

// sendPin returns the members whose agents did not confirm it.
func (a *agents) sendPin(ctx context.Context, members []*member.State, pin string) (away []string) {
	ctx, cancel := context.WithTimeout(ctx, pinWait)
	defer cancel()
	away = make([]string, len(members))
	var calls sync.WaitGroup
	for i, m := range members {
		if line := a.gate.Line(m.Cluster.Name); line != nil {
			calls.Go(func() {
				if conn, err := line.Open(ctx, tunnel.Trust); err != nil || tunnel.SendPin(ctx, conn, pin) != nil {
					away[i] = m.Cluster.Name
				}
			})
		}
	}
	calls.Wait()
	return slices.DeleteFunc(away, func(name string) bool { return name == "" })
}
