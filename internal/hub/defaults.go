package hub

import (
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	"atoll.dev/atoll/internal/object"
)

// withDefaults completes an object as the API server does, or returns nil if its kind is not built in.
func withDefaults(tree object.Tree) object.Tree {
	gvk := schema.FromAPIVersionAndKind(object.At[string](tree, "apiVersion"), object.At[string](tree, "kind"))
	typed, err := legacyscheme.Scheme.New(gvk)
	if err != nil || runtime.DefaultUnstructuredConverter.FromUnstructured(tree, typed) != nil {
		return nil
	}
	legacyscheme.Scheme.Default(typed)
	defaulted, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	return defaulted
}
