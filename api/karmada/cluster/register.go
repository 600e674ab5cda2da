package cluster

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is where the kinds of this package are served.
var GroupVersion = schema.GroupVersion{Group: "cluster.karmada.io", Version: "v1alpha1"}

// AddToScheme registers the kinds of this package.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion,
		&Cluster{}, &ClusterList{}, &ClusterProxyOptions{},
	)
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
