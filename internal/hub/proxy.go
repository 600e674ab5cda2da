package hub

import (
	"context"

	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/proxy"
)

func newProxy(members *member.Table) feature {
	door := &proxy.Door{Members: members}
	return feature{
		filter: door.Filter,
		start: func(_ context.Context, hub *runningHub) error {
			door.Open(hub.authorizer)
			return nil
		},
	}
}
