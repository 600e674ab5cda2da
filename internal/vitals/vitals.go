// Package vitals is a replica as its metrics and its checkup see it.
package vitals

import (
	"context"
	"strings"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/internal/controlplane/space"
	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/keyring"
	"atoll.dev/atoll/internal/member"
)

// Replica is one process of a hub at one moment.
type Replica struct {
	Paused  bool
	Members []*member.State
	// Certificates are the replica's own, by name.
	Certificates map[string]keyring.Validity
	// Engine is nil unless the replica leads.
	Engine *engine.Engine
	// Store may have to ask an outside etcd.
	Store func(context.Context) (space.Usage, error)
}

// State is where a copy stands, for an operator.
type State int

// A copy is in exactly one of these.
const (
	// Done is as it should be.
	Done State = iota
	// Queued is waiting its turn, or being written.
	Queued
	// Held waits on purpose: for a pause, a rollout, a move or a person.
	Held
	// Away is on a member that cannot be reached.
	Away
	// Stuck has met trouble of its own.
	Stuck
	// States counts the above.
	States
)

func (s State) String() string { return [States]string{"done", "queued", "held", "away", "stuck"}[s] }

// StateOf returns that of a copy.
func StateOf(c *engine.Copy) State {
	switch {
	case c.Phase == deliver.Done:
		return Done
	case c.Away:
		return Away
	case c.Phase < deliver.Done:
		return Queued
	case c.Want.Hold != "" && c.Message == c.Want.Hold && (c.Want.Manifest != nil || c.Want.Action != deliver.Apply || c.Behind),
		strings.HasSuffix(c.Message, atoll.Paused):
		return Held
	}
	return Stuck
}

// Token returns what a member's token says of itself. A member that pulls, or is not ready, has none.
func Token(state *member.State) member.Claims {
	if state.Conn == nil {
		return member.Claims{}
	}
	return member.ParseToken(state.Conn.Config.BearerToken)
}
