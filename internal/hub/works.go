package hub

import (
	"context"

	workv1 "open-cluster-management.io/api/work/v1"

	"atoll.dev/atoll/internal/source/manifestwork"
	"atoll.dev/atoll/internal/source/workset"
)

// ocmSources are what ManifestWorks and their sets share.
type ocmSources struct {
	works *manifestwork.Source
	group *workset.Group
}

func newOCMSources() ocmSources {
	works := manifestwork.New()
	return ocmSources{works, &workset.Group{Works: works}}
}

// newWorks adds ManifestWorks, and the clusters' namespaces that they live in.
func newWorks(sources ocmSources) feature {
	source := sources.works
	return feature{
		setMember: source.SetMember,
		start: func(ctx context.Context, hub *runningHub) error {
			hub.sources[workv1.GroupName] = sources.group
			return source.Start(ctx, manifestwork.Options{Hub: hub.config, Renderer: hub.renderer, Wake: hub.wake, Recheck: hub.fleet.Recheck, Pause: hub.pause}, &hub.tasks)
		},
		lead: func(ctx context.Context, term *term) error {
			source.Lead(ctx, term.tasks)
			return nil
		},
	}
}
