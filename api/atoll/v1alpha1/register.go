package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"atoll.dev/atoll/api/atoll"
)

// GroupVersion is where the kinds of this package are served.
var GroupVersion = schema.GroupVersion{Group: atoll.Group, Version: "v1alpha1"}

// kinds is filled by the file that declares each.
var kinds []runtime.Object

func register(objects ...runtime.Object) {
	kinds = append(kinds, objects...)
}

// AddToScheme registers the kinds of this package.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion, kinds...)
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
