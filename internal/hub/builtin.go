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

// convertVersion converts as the API server does. It calls no webhook, so the versions of a custom kind differ only in name.
func convertVersion(o *object.Object, from, to object.Resource) (*object.Object, error) {
	if !legacyscheme.Scheme.Recognizes(from.GroupVersionKind()) {
		return o, nil
	}
	internal, _, err := legacyscheme.Codecs.UniversalDecoder().Decode(o.JSON, new(from.GroupVersionKind()), nil)
	if err != nil {
		return nil, err
	}
	data, err := runtime.Encode(legacyscheme.Codecs.LegacyCodec(to.GroupVersionKind().GroupVersion()), internal)
	if err != nil {
		return nil, err
	}
	return object.Parse(data)
}
