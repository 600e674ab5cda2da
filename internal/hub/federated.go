package hub

import (
	"context"

	api "atoll.dev/atoll/api/kubefed/federated"
	"atoll.dev/atoll/internal/source/federated"
)

// newFederated places the objects of the federated kinds.
func newFederated(source *federated.Source) feature {
	return feature{
		setMember: source.SetMember,
		start: func(ctx context.Context, hub *runningHub) error {
			hub.sources[api.GroupVersion.Group] = source
			defer hub.tasks.Go(source.Wait)
			return source.Start(ctx, federated.Options{Hub: hub.config, Renderer: hub.renderer, Wake: hub.wake})
		},
		lead: func(ctx context.Context, term *term) error {
			term.tasks.Go(func() { source.Lead(ctx) })
			return nil
		},
	}
}
