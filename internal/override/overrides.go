package override

import (
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/schedule"
)

// Overrides change an object for particular clusters. A Set is one kind, and a dialect may have its own.
type Overrides interface {
	// Variant is the same for clusters that Apply treats alike, and empty if it could change nothing.
	Variant(*schedule.Cluster) string
	// Apply edits tree. stored returns the object with all that the hub filled in.
	Apply(tree object.Tree, c *schedule.Cluster, stored func() object.Tree) ([]Applied, error)
	// Save returns JSON that is the same for as long as the overrides are, scaling aside, or nil if there are none.
	Save() ([]byte, error)
	// Restore returns the overrides that an earlier revision of the same source saved, scaled as these are.
	Restore(saved []byte) (Overrides, error)
}
