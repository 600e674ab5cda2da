// Package recovery is what a restored hub offers while its records are older than its members: a look at
// what resuming would do, the end of the pause, and the objects that it made after its backup was taken.
package recovery

import (
	"context"

	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/client-go/rest"

	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/pause"
)

// Options are a Desk's surroundings.
type Options struct {
	Pause   *pause.Switch
	Store   clientv3.KV
	Engine  *engine.Engine
	Members *member.Table
	// Hub may impersonate any caller.
	Hub *rest.Config
	// Mark is the value of atoll.HubLabel on this hub's copies.
	Mark string
}

// Desk answers for one term of the leader's. It does nothing unasked.
type Desk struct {
	Options
	searches *searches
}

// NewDesk returns a Desk whose searches end with ctx.
func NewDesk(ctx context.Context, options Options) *Desk {
	return &Desk{Options: options, searches: newSearches(ctx, options.Mark, options.Engine.Lists)}
}
