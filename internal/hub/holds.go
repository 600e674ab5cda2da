package hub

import (
	"k8s.io/utils/ptr"

	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/holds"
)

// DefaultRemovalThreshold is the number of objects from which the removal guard holds a change.
const DefaultRemovalThreshold = 50

// newHolds turns the removal guard on, and serves its holds.
func newHolds(options Options, leading *leaderOnly[engine.Engine]) feature {
	threshold := ptr.Deref(options.RemovalThreshold, DefaultRemovalThreshold)
	return feature{
		computed: holds.Resources(leading.get),
		tune:     func(_ *term, o *engine.Options) { o.RemovalThreshold = threshold },
	}
}
