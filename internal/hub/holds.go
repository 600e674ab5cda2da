package hub

import (
	"context"

	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/holds"
)

// newHolds turns the removal guard on, and serves its holds.
func newHolds(options Options) feature {
	var current leaderOnly[engine.Engine]
	return feature{
		computed: holds.Resources(current.get),
		tune:     func(_ *term, o *engine.Options) { o.RemovalThreshold = options.RemovalThreshold },
		lead: func(ctx context.Context, term *term) error {
			current.set(ctx, term.engine)
			return nil
		},
	}
}
