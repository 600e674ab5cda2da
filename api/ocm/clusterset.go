package ocm

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"

	"atoll.dev/atoll/api/internal/check"
)

// DefaultClusterSet holds the clusters whose label names no other.
const DefaultClusterSet = "default"

// StandingClusterSets are those that every hub has, by name.
var StandingClusterSets = map[string]clusterv1beta2.ManagedClusterSelector{
	DefaultClusterSet: {SelectorType: clusterv1beta2.ExclusiveClusterSetLabel},
	"global":          {SelectorType: clusterv1beta2.LabelSelector, LabelSelector: &metav1.LabelSelector{}},
}

// DefaultClusterSetSpec fills in what a cluster set leaves out.
func DefaultClusterSetSpec(set *clusterv1beta2.ManagedClusterSet) {
	selector := &set.Spec.ClusterSelector
	selector.SelectorType = cmp.Or(selector.SelectorType, clusterv1beta2.ExclusiveClusterSetLabel)
}

// ValidateClusterSet checks the name and the spec of a defaulted cluster set.
func ValidateClusterSet(set *clusterv1beta2.ManagedClusterSet) field.ErrorList {
	selector, path := set.Spec.ClusterSelector, field.NewPath("spec", "clusterSelector")
	byLabels := selector.SelectorType == clusterv1beta2.LabelSelector
	standing, fixed := StandingClusterSets[set.Name]
	return slices.Concat(
		check.Syntax(field.NewPath("metadata", "name"), set.Name, content.IsLabelValue),
		check.OneOf(path.Child("selectorType"), selector.SelectorType, clusterv1beta2.ExclusiveClusterSetLabel, clusterv1beta2.LabelSelector),
		check.Required(path.Child("labelSelector"), !byLabels || selector.LabelSelector != nil),
		refuse(!byLabels && selector.LabelSelector != nil, path.Child("labelSelector"), "needs the selectorType LabelSelector"),
		check.LabelSelector(path.Child("labelSelector"), selector.LabelSelector),
		refuse(fixed && !equality.Semantic.DeepEqual(selector, standing), path, "the hub keeps this set as it is; make one of another name"),
		refuse(len(set.Spec.ManagedNamespaces) > 0, field.NewPath("spec", "managedNamespaces"),
			"a set makes no namespaces; create them on the hub, from where they reach every member"),
	)
}

// ValidateBinding checks a cluster set's binding. Its name is the set's, so that no edit can bind another.
func ValidateBinding(binding *clusterv1beta2.ManagedClusterSetBinding) field.ErrorList {
	if binding.Spec.ClusterSet != binding.Name {
		return field.ErrorList{field.Invalid(field.NewPath("spec", "clusterSet"), binding.Spec.ClusterSet, "must be the same as metadata.name")}
	}
	return nil
}
