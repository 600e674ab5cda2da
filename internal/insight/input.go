package insight

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
)

// write is one object of a plan's input, and what the hub would make of it.
type write struct {
	ref      object.Ref
	manifest *unstructured.Unstructured
	// definition is set if the input has that of the object's kind.
	definition *definition

	// stored is nil if the hub lacks the object, and result if it would be sent no write.
	stored, result *object.Object
	warnings       []string
	err            error
}

// readInput locates each object. Of several that are the same, the last counts.
func readInput(ctx context.Context, spec *v1alpha1.PlanSpec, kinds *catalog) ([]*write, error) {
	if len(spec.Objects) > v1alpha1.MaxPlanObjects {
		return nil, apierrors.NewRequestEntityTooLargeError(fmt.Sprintf("a plan takes at most %d objects; split the input", v1alpha1.MaxPlanObjects))
	}
	writes, defined := make([]*write, len(spec.Objects)), map[schema.GroupVersionKind]*served{}
	for i, raw := range spec.Objects {
		tree, err := object.Decode(raw.Raw)
		w := &write{manifest: &unstructured.Unstructured{Object: tree}}
		if err != nil || w.manifest.GetKind() == "" || w.manifest.GetAPIVersion() == "" || w.manifest.GetName() == "" {
			return nil, apierrors.NewBadRequest(fmt.Sprintf("object %d of the input needs an apiVersion, a kind and a metadata.name", i+1))
		}
		if writes[i] = w; w.manifest.GroupVersionKind().GroupKind() == kind.CRD && !spec.Delete {
			define(defined, w)
		}
	}

	last := map[object.Key]*write{}
	for _, w := range writes {
		gvk := w.manifest.GroupVersionKind()
		k, err := kinds.find(ctx, gvk)
		if err != nil {
			return nil, err
		}
		if err := w.locate(cmp.Or(defined[gvk], k), spec); err != nil {
			return nil, apierrors.NewBadRequest(fmt.Sprintf("%s %s: %v", gvk.Kind, w.manifest.GetName(), err))
		}
		last[w.ref.Key()] = w
	}
	return slices.DeleteFunc(writes, func(w *write) bool { return last[w.ref.Key()] != w }), nil
}

func (w *write) locate(k *served, spec *v1alpha1.PlanSpec) error {
	if k == nil {
		return fmt.Errorf("the hub has no such kind in %s; add its definition to the input, or apply that first", w.manifest.GetAPIVersion())
	}
	w.ref, w.definition = object.Ref{Resource: k.Resource, Name: w.manifest.GetName()}, k.definition
	if k.namespaced {
		w.ref.Namespace = cmp.Or(w.manifest.GetNamespace(), spec.Namespace, metav1.NamespaceDefault)
		if spec.EnforceNamespace && w.ref.Namespace != spec.Namespace {
			return fmt.Errorf("it names the namespace %s, and not %s; leave out -n", w.ref.Namespace, spec.Namespace)
		}
	}
	w.manifest.SetNamespace(w.ref.Namespace)
	return checkPath(w.ref)
}

// checkPath refuses names that would make a request be for something else.
func checkPath(ref object.Ref) error {
	if len(content.IsPathSegmentName(ref.Namespace))+len(content.IsPathSegmentName(ref.Name)) > 0 {
		return errors.New("a name or a namespace must be neither . nor .., and hold no / or %")
	}
	return nil
}
