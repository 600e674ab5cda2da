package registry

import (
	"strconv"

	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"

	"atoll.dev/atoll/api/ocm"
)

type (
	clusterSet        = clusterv1beta2.ManagedClusterSet
	clusterSetBinding = clusterv1beta2.ManagedClusterSetBinding
)

func placements() *kind[ocm.Placement, *ocm.Placement] {
	const satisfied = clusterv1beta1.PlacementConditionSatisfied
	return &kind[ocm.Placement, *ocm.Placement]{
		resource:   ocm.PlacementVersion.WithResource("placements"),
		singular:   "placement",
		namespaced: true,
		list:       &ocm.PlacementList{},
		columns: Table[*ocm.Placement]{
			{Name: "Succeeded", Value: func(p *ocm.Placement) string { return ConditionStatus(p.Status.Conditions, satisfied) }},
			{Name: "Reason", Value: func(p *ocm.Placement) string {
				if condition := meta.FindStatusCondition(p.Status.Conditions, satisfied); condition != nil {
					return condition.Reason
				}
				return ""
			}},
			{Name: "SelectedClusters", Value: func(p *ocm.Placement) string { return strconv.Itoa(int(p.Status.NumberOfSelectedClusters)) }},
		},
		spec:       func(p *ocm.Placement) any { return &p.Spec },
		copyStatus: func(to, from *ocm.Placement) { to.Status = from.Status },
		validate:   (*ocm.Placement).Validate,
	}
}

func clusterSets() *kind[clusterSet, *clusterSet] {
	return &kind[clusterSet, *clusterSet]{
		resource:   ocm.ClusterSetVersion.WithResource("managedclustersets"),
		singular:   "managedclusterset",
		shortNames: []string{"mclset", "mclsets"},
		list:       &clusterv1beta2.ManagedClusterSetList{},
		columns: Table[*clusterSet]{
			{Name: "Empty", Value: func(s *clusterSet) string {
				return ConditionStatus(s.Status.Conditions, clusterv1beta2.ManagedClusterSetConditionEmpty)
			}},
		},
		spec:       func(s *clusterSet) any { return &s.Spec },
		copyStatus: func(to, from *clusterSet) { to.Status = from.Status },
		validate:   ocm.ValidateClusterSet,
	}
}

func clusterSetBindings() *kind[clusterSetBinding, *clusterSetBinding] {
	return &kind[clusterSetBinding, *clusterSetBinding]{
		resource:   ocm.ClusterSetVersion.WithResource("managedclustersetbindings"),
		singular:   "managedclustersetbinding",
		shortNames: []string{"mclsetbinding", "mclsetbindings"},
		namespaced: true,
		list:       &clusterv1beta2.ManagedClusterSetBindingList{},
		columns: Table[*clusterSetBinding]{
			{Name: "Bound", Value: func(b *clusterSetBinding) string {
				return ConditionStatus(b.Status.Conditions, clusterv1beta2.ClusterSetBindingBoundType)
			}},
		},
		spec:       func(b *clusterSetBinding) any { return &b.Spec },
		copyStatus: func(to, from *clusterSetBinding) { to.Status = from.Status },
		validate:   ocm.ValidateBinding,
	}
}
