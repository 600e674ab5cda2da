package hub

import (
	"context"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/rollout/storage"
	"atoll.dev/atoll/internal/rollout/watch"
)

// newRollouts gives the engine the rollout policies and a place for revisions, and serves its rollouts.
func newRollouts(leading *leaderOnly[engine.Engine]) feature {
	var policies leaderOnly[watch.Watch]
	return feature{
		computed: storage.Resources(leading.get),
		tune: func(term *term, o *engine.Options) {
			o.Revisions = binding.Revisions{KV: term.kv, Sealer: term.hub.plane.Keys()}
		},
		// Each term lists afresh, since a replica's old watch may be behind what the last leader knew.
		lead: func(ctx context.Context, term *term) error {
			client, err := mirror.NewClient(term.hub.config)
			if err != nil {
				return err
			}
			watching, err := watch.Start(ctx, client, term.tasks, term.engine.SetRolloutPolicies)
			if err != nil {
				return err
			}
			policies.set(ctx, watching)
			return nil
		},
		catchUp: func(resource, resourceVersion string) {
			if watching, err := policies.get(); err == nil {
				watching.CatchUp(resource, resourceVersion)
			}
		},
	}
}
