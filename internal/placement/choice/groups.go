package choice

import (
	"cmp"
	"slices"

	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"

	"atoll.dev/atoll/api/ocm"
)

// Group is one decision group. It is never empty.
type Group struct {
	// Name is empty for clusters that no named group took. The parts of a group that was split share it.
	Name string
	// Clusters are in order of name.
	Clusters []string
}

// group gives each cluster to the first group that selects it, and splits the groups that are too large.
func group(strategy *clusterv1beta1.GroupStrategy, chosen []*Cluster) (groups []Group) {
	size, left := cmp.Or(ocm.Share(strategy.ClustersPerDecisionGroup, len(chosen)), len(chosen), 1), slices.Clone(chosen)
	// The last has no name, and selects whatever is left.
	for _, g := range append(slices.Clone(strategy.DecisionGroups), clusterv1beta1.DecisionGroup{}) {
		takes := selects(&g.ClusterSelector.LabelSelector, g.ClusterSelector.ClaimSelector)
		var taken []string
		for _, c := range left {
			if takes(c) {
				taken = append(taken, c.Name)
			}
		}
		left = slices.DeleteFunc(left, takes)
		for part := range slices.Chunk(taken, size) {
			groups = append(groups, Group{Name: g.GroupName, Clusters: part})
		}
	}
	return groups
}
