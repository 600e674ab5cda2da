package registry

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	workv1 "open-cluster-management.io/api/work/v1"

	"atoll.dev/atoll/api/ocm"
)

// WorkShelf holds the works that stand for each set's part on each cluster.
type WorkShelf = Shelf[manifestWork, *manifestWork]

// NewWorkShelf returns one that is closed.
func NewWorkShelf() *WorkShelf {
	stored := manifestWorks()
	return NewShelf(stored.resource.GroupResource(), stored.list, stored.columns)
}

// ShowSetWorks has the stored ManifestWorks answer for a shelf's too: to a request that names one or asks for
// their label, and in a table. No other list has them, since its watch could not follow two stores.
func ShowSetWorks(stored Resources, shelf *WorkShelf) {
	stored[ocm.WorkVersion]["manifestworks"] = allWorks{stored[ocm.WorkVersion]["manifestworks"].(named), shelf}
}

// MayShowSetWorks reports whether the answer to a request may come from the shelf.
func MayShowSetWorks(r *http.Request) bool {
	info, ok := request.RequestInfoFrom(r.Context())
	return ok && info.APIGroup == workv1.GroupName && info.Resource == "manifestworks" && r.Method == http.MethodGet &&
		(strings.HasSuffix(info.Name, ocm.SetWorkSuffix) || strings.Contains(info.LabelSelector, ocm.SetLabel) ||
			info.Verb == "list" && strings.Contains(r.Header.Get("Accept"), "as=Table"))
}

// asksForSetWorks reports whether a label selector can match nothing but sets' works.
func asksForSetWorks(selector labels.Selector) bool {
	requirements, _ := selector.Requirements()
	return slices.ContainsFunc(requirements, func(r labels.Requirement) bool {
		return r.Key() == ocm.SetLabel && !slices.Contains([]selection.Operator{selection.DoesNotExist, selection.NotEquals, selection.NotIn}, r.Operator())
	})
}

type allWorks struct {
	named
	shelf *WorkShelf
}

func (w allWorks) shelved(ctx context.Context, options *internalversion.ListOptions) bool {
	if options == nil {
		return false
	}
	q := QueryOf(ctx, options)
	return asksForSetWorks(q.labels) || strings.HasSuffix(q.Name, ocm.SetWorkSuffix)
}

func (w allWorks) Get(ctx context.Context, name string, options *metav1.GetOptions) (runtime.Object, error) {
	if strings.HasSuffix(name, ocm.SetWorkSuffix) {
		return w.shelf.Get(ctx, name, options)
	}
	return w.named.Get(ctx, name, options)
}

func (w allWorks) List(ctx context.Context, options *internalversion.ListOptions) (runtime.Object, error) {
	if w.shelved(ctx, options) {
		return w.shelf.List(ctx, options)
	}
	return w.named.List(ctx, options)
}

func (w allWorks) Watch(ctx context.Context, options *internalversion.ListOptions) (watch.Interface, error) {
	if w.shelved(ctx, options) {
		return w.shelf.Watch(ctx, options)
	}
	return w.named.Watch(ctx, options)
}

// ConvertToTable adds the shelf's works to the last page of the stored ones.
func (w allWorks) ConvertToTable(ctx context.Context, obj, tableOptions runtime.Object) (*metav1.Table, error) {
	list, isList := obj.(*workv1.ManifestWorkList)
	if info, ok := request.RequestInfoFrom(ctx); ok && isList && info.Verb == "list" && list.Continue == "" {
		// The server has parsed both.
		var options internalversion.ListOptions
		options.LabelSelector, _ = labels.Parse(info.LabelSelector)
		options.FieldSelector, _ = fields.ParseSelector(info.FieldSelector)
		if more, err := w.shelf.List(ctx, &options); err == nil && !w.shelved(ctx, &options) {
			obj = &workv1.ManifestWorkList{ListMeta: list.ListMeta, Items: slices.Concat(list.Items, more.(*workv1.ManifestWorkList).Items)}
		}
	}
	return w.named.ConvertToTable(ctx, obj, tableOptions)
}

func (w allWorks) Update(ctx context.Context, name string, info rest.UpdatedObjectInfo,
	validateCreate rest.ValidateObjectFunc, validateUpdate rest.ValidateObjectUpdateFunc, create bool, options *metav1.UpdateOptions,
) (runtime.Object, bool, error) {
	if strings.HasSuffix(name, ocm.SetWorkSuffix) {
		return nil, false, w.readOnly(name)
	}
	return w.named.Update(ctx, name, info, validateCreate, validateUpdate, create, options)
}

func (w allWorks) Delete(ctx context.Context, name string, validate rest.ValidateObjectFunc, options *metav1.DeleteOptions) (runtime.Object, bool, error) {
	if strings.HasSuffix(name, ocm.SetWorkSuffix) {
		return nil, false, w.readOnly(name)
	}
	return w.named.Delete(ctx, name, validate, options)
}

func (w allWorks) readOnly(name string) error {
	return apierrors.NewForbidden(w.DefaultQualifiedResource, name,
		fmt.Errorf("a work whose name ends in %s only shows a ManifestWorkReplicaSet; change the set or its Placement", ocm.SetWorkSuffix))
}

// WorksOfSet is the subresource that lists one set's works, for a tenant who may not read the clusters' namespaces.
func WorksOfSet(shelf *WorkShelf) rest.Storage { return worksOfSet{shelf.Table, shelf} }

type worksOfSet struct {
	rest.TableConvertor
	shelf *WorkShelf
}

func (w worksOfSet) New() runtime.Object { return w.shelf.NewList() }
func (worksOfSet) Destroy()              {}

func (worksOfSet) GroupVersionKind(schema.GroupVersion) schema.GroupVersionKind {
	return ocm.WorkVersion.WithKind("ManifestWorkList")
}

func (w worksOfSet) Get(ctx context.Context, name string, _ *metav1.GetOptions) (runtime.Object, error) {
	return w.shelf.Of(types.NamespacedName{Namespace: request.NamespaceValue(ctx), Name: name})
}
