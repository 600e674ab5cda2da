package hub

import (
	"context"

	"atoll.dev/atoll/api/ocm"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/placement"
	"atoll.dev/atoll/internal/registry"
	"atoll.dev/atoll/internal/source/workset"
)

// newWorkSets adds ManifestWorkReplicaSets, with Placements and cluster sets. Only the leader watches them.
func newWorkSets(sources ocmSources) feature {
	works, decisions := registry.NewWorkShelf(), placement.NewDecisionShelf()
	// A user's namespace may have a cluster's name.
	works.Shows = sources.works.HasNamespace
	return feature{
		computed: registry.Resources{
			ocm.PlacementVersion: {"placementdecisions": decisions},
			ocm.SetVersion:       {"manifestworkreplicasets/works": registry.WorksOfSet(works)},
		},
		stored:  func(stored registry.Resources) { registry.ShowSetWorks(stored, works) },
		leaders: registry.MayShowSetWorks,
		lead: func(ctx context.Context, term *term) error {
			client, err := mirror.NewClient(term.hub.config)
			if err != nil {
				return err
			}
			source, err := workset.New(ctx, workset.Options{
				Hub: client, KV: term.kv, Renderer: term.hub.renderer, Wake: term.engine.Wake, Recheck: term.hub.fleet.Recheck,
				Works: works, Decisions: decisions,
			})
			if err != nil {
				return err
			}
			term.follow(ctx, source.SetMember)
			sources.group.Sets.Store(new(workset.Part(source)))
			term.tasks.Go(func() { source.Run(ctx) })
			return nil
		},
	}
}
