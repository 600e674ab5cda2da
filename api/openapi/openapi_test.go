package openapi

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/kube-openapi/pkg/util"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

func TestEveryReferenceIsAModelName(t *testing.T) {
	used := sets.New[string]()
	defs := GetOpenAPIDefinitions(func(name string) spec.Ref {
		used.Insert(name)
		return spec.Ref{}
	})
	known := sets.KeySet(defs)
	for _, model := range []util.OpenAPIModelNamer{
		corev1.NodeSelector{}, corev1.NodeSelectorRequirement{}, corev1.Taint{}, corev1.Toleration{}, resource.Quantity{}, metav1.Duration{}, intstr.IntOrString{}, runtime.RawExtension{},
		apiextensionsv1.JSON{},
		metav1.Condition{}, metav1.LabelSelector{}, metav1.ListMeta{}, metav1.ObjectMeta{}, metav1.Time{},
	} {
		known.Insert(model.OpenAPIModelName())
	}
	for _, def := range defs {
		used.Insert(def.Dependencies...)
	}
	if unknown := used.Difference(known); len(unknown) > 0 {
		t.Errorf("neither ours nor Kubernetes': %v", sets.List(unknown))
	}
}
