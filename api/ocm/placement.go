package ocm

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
)

// The scores by which a Placement can rank clusters.
const (
	ScoreSteady  = "Steady"
	ScoreBalance = "Balance"
	ScoreCPU     = "ResourceAllocatableCPU"
	ScoreMemory  = "ResourceAllocatableMemory"
)

// The claims that a cluster has: its Cluster's id, provider and region.
const (
	ClaimID       = "id.k8s.io"
	ClaimPlatform = "platform.open-cluster-management.io"
	ClaimRegion   = "region.open-cluster-management.io"
)

// Placement is OCM's on the wire. Its Go type will not do, since it reads a weight of 0,
// which turns a score off, as one that was left out, which means 1.
//
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +k8s:deepcopy-gen=true
type Placement struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   PlacementSpec                  `json:"spec"`
	Status clusterv1beta1.PlacementStatus `json:"status,omitzero"`
}

// PlacementList is a list of Placements.
//
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +k8s:deepcopy-gen=true
type PlacementList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Placement `json:"items"`
}

// PlacementSpec says which clusters to choose, and how to group them.
//
// +k8s:deepcopy-gen=true
type PlacementSpec struct {
	ClusterSets       []string                           `json:"clusterSets,omitempty"`
	NumberOfClusters  *int32                             `json:"numberOfClusters,omitempty"`
	Predicates        []clusterv1beta1.ClusterPredicate  `json:"predicates,omitempty"`
	PrioritizerPolicy PrioritizerPolicy                  `json:"prioritizerPolicy,omitzero"`
	SpreadPolicy      clusterv1beta1.SpreadPolicy        `json:"spreadPolicy,omitzero"`
	Tolerations       []clusterv1beta1.Toleration        `json:"tolerations,omitempty"`
	DecisionStrategy  clusterv1beta1.DecisionStrategy    `json:"decisionStrategy,omitzero"`
	SortBy            clusterv1beta1.PlacementSortByType `json:"sortBy,omitempty"`
	ScoreRateLimit    string                             `json:"scoreRateLimit,omitempty"`
}

// PrioritizerPolicy ranks clusters.
//
// +k8s:deepcopy-gen=true
type PrioritizerPolicy struct {
	Mode           clusterv1beta1.PrioritizerPolicyModeType `json:"mode,omitempty"`
	Configurations []PrioritizerConfig                      `json:"configurations,omitempty"`
}

// PrioritizerConfig gives a weight to a score.
//
// +k8s:deepcopy-gen=true
type PrioritizerConfig struct {
	ScoreCoordinate *clusterv1beta1.ScoreCoordinate `json:"scoreCoordinate,omitempty"`
	Weight          *int32                          `json:"weight,omitempty"`
}

// OpenAPIModelName is that of OCM's type.
func (Placement) OpenAPIModelName() string { return clusterv1beta1.Placement{}.OpenAPIModelName() }

// OpenAPIModelName is that of OCM's type.
func (PlacementList) OpenAPIModelName() string {
	return clusterv1beta1.PlacementList{}.OpenAPIModelName()
}

// Default fills in what a Placement leaves out.
func (p *Placement) Default() {
	spec := &p.Spec
	spec.SortBy, spec.ScoreRateLimit = cmp.Or(spec.SortBy, clusterv1beta1.PlacementSortByClusterName), cmp.Or(spec.ScoreRateLimit, "1m")
	spec.PrioritizerPolicy.Mode = cmp.Or(spec.PrioritizerPolicy.Mode, clusterv1beta1.PrioritizerPolicyModeAdditive)
	for i := range spec.PrioritizerPolicy.Configurations {
		config := &spec.PrioritizerPolicy.Configurations[i]
		if config.Weight = cmp.Or(config.Weight, new(int32(1))); config.ScoreCoordinate != nil {
			config.ScoreCoordinate.Type = cmp.Or(config.ScoreCoordinate.Type, clusterv1beta1.ScoreCoordinateTypeBuiltIn)
		}
	}
	for i := range spec.Tolerations {
		spec.Tolerations[i].Operator = cmp.Or(spec.Tolerations[i].Operator, clusterv1beta1.TolerationOpEqual)
	}
	groups := &spec.DecisionStrategy.GroupStrategy
	groups.ClustersPerDecisionGroup = cmp.Or(groups.ClustersPerDecisionGroup, intstr.FromString("100%"))
}
