package hub

import (
	"context"

	"k8s.io/utils/ptr"

	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/holds"
)

// DefaultRemovalThreshold is the number of objects from which the removal guard holds a change.
const DefaultRemovalThreshold = 50

// newHolds turns the removal guard on, and serves its holds.
func newHolds(options Options) feature {
	threshold := ptr.Deref(options.RemovalThreshold, DefaultRemovalThreshold)
	var current leaderOnly[engine.Engine]
	return feature{
		computed: holds.Resources(current.get),
		tune:     func(_ *term, o *engine.Options) { o.RemovalThreshold = threshold },
		lead: func(ctx context.Context, term *term) error {
			current.set(ctx, term.engine)
			return nil
		},
	}
}
