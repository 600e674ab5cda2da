package importer

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/kubefed/core"
	"atoll.dev/atoll/api/kubefed/federated"
	"atoll.dev/atoll/internal/hubclient"
	"atoll.dev/atoll/internal/object"
)

// syncFinalizer holds a federated object on the host until KubeFed has deleted its copies.
const syncFinalizer = "kubefed.io/sync-controller"

// mark notes on the host that an item is imported, with any further change.
func (im *Importer) mark(ctx context.Context, p *Plan, it *item, changes ...func(*unstructured.Unstructured)) error {
	return im.editOnHost(ctx, it, func(obj *unstructured.Unstructured) {
		annotate(obj, atoll.ImportedAnnotation, p.hubID)
		for _, change := range changes {
			change(obj)
		}
	})
}

// unmark voids an import that KubeFed has undone. It must precede the pause, after which nothing would tell of that.
func (im *Importer) unmark(ctx context.Context, p *Plan) error {
	if !p.resumed {
		return nil
	}
	return hubclient.Each(ctx, slices.Concat(p.clusters, p.tenants()), func(ctx context.Context, it *item) error {
		return im.editOnHost(ctx, it, func(obj *unstructured.Unstructured) { annotate(obj, atoll.ImportedAnnotation, "") })
	})
}

// editOnHost writes only what is not so yet.
func (im *Importer) editOnHost(ctx context.Context, it *item, change func(*unstructured.Unstructured)) error {
	edited := it.source.DeepCopy()
	if change(edited); reflect.DeepEqual(edited, it.source) {
		return nil
	}
	if err := im.host.Patch(ctx, edited, client.MergeFrom(it.source)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("update %s on the host: %w", it, err)
	}
	return nil
}

func disable(config *unstructured.Unstructured) {
	remember(config, ownPropagation(config))
	object.Set(config.Object, string(core.Disabled), "spec", "propagation")
}

// disarm makes a federated object safe to delete from the host. The finalizer would hold it for ever,
// as nothing serves it now. The annotation is for a KubeFed that is enabled again, and puts the finalizer back.
func disarm(obj *unstructured.Unstructured) {
	remember(obj, ownOrphan(obj))
	annotate(obj, federated.OrphanAnnotation, "true")
	controllerutil.RemoveFinalizer(obj, syncFinalizer)
}

// remember notes the value that the import is about to replace, even an empty one.
func remember(obj *unstructured.Unstructured, value string) {
	obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), labels.Set{atoll.BeforeImportAnnotation: value}))
}

func propagationOf(config *unstructured.Unstructured) string {
	return object.At[string](config.Object, "spec", "propagation")
}

func ownPropagation(config *unstructured.Unstructured) string {
	return own(config, propagationOf(config), string(core.Disabled))
}

func ownOrphan(obj *unstructured.Unstructured) string {
	return own(obj, obj.GetAnnotations()[federated.OrphanAnnotation], "true")
}

// own returns the value that an object's author gave: the present one, unless an import has imposed that.
func own(obj *unstructured.Unstructured, present, imposed string) string {
	if before, noted := obj.GetAnnotations()[atoll.BeforeImportAnnotation]; noted && present == imposed {
		return before
	}
	return present
}
