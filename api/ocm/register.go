package ocm

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"
	workv1 "open-cluster-management.io/api/work/v1"
	workv1alpha1 "open-cluster-management.io/api/work/v1alpha1"
)

// Where the kinds are served. Bindings go with cluster sets, and decisions with Placements.
var (
	WorkVersion       = schema.GroupVersion(workv1.GroupVersion)
	SetVersion        = schema.GroupVersion(workv1alpha1.GroupVersion)
	ClusterSetVersion = schema.GroupVersion(clusterv1beta2.GroupVersion)
	PlacementVersion  = schema.GroupVersion(clusterv1beta1.GroupVersion)
)

// AddToScheme registers the kinds of Open Cluster Management that the hub serves.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(PlacementVersion, &Placement{}, &PlacementList{}, &clusterv1beta1.PlacementDecision{}, &clusterv1beta1.PlacementDecisionList{})
	metav1.AddToGroupVersion(s, PlacementVersion)
	builder := runtime.NewSchemeBuilder(workv1.Install, workv1alpha1.Install, clusterv1beta2.Install)
	return builder.AddToScheme(s)
}
