package hub

import (
	"context"

	"atoll.dev/atoll/internal/insight"
	"atoll.dev/atoll/internal/mirror"
)

// newInsight serves explanations and plans.
func newInsight() feature {
	var current leaderOnly[insight.Hub]
	return feature{
		computed: insight.Resources(current.get),
		lead: func(ctx context.Context, term *term) error {
			client, err := mirror.NewClient(term.hub.config)
			if err == nil {
				current.set(ctx, &insight.Hub{Engine: term.engine, Client: client, Authorizer: term.hub.authorizer, Convert: convertVersion})
			}
			return err
		},
	}
}
