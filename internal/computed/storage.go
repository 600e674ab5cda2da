package computed

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/request"

	"atoll.dev/atoll/internal/registry"
)

type pointer[T any] interface {
	*T
	runtime.Object
	metav1.Object
}

// names are those by which clients know a kind.
type names struct {
	resource          schema.GroupResource
	singular          string
	short, categories []string
}

// storage serves one computed kind.
type storage[T any, P pointer[T]] struct {
	registry.Table[P]
	names
	board      *Board
	namespaced bool
	list       runtime.Object
	// project returns an entry's objects in a namespace, or in all for "".
	project func(e *entry, namespace string) []P
}

func (s *storage[T, P]) New() runtime.Object     { return P(new(T)) }
func (s *storage[T, P]) NewList() runtime.Object { return s.list.DeepCopyObject() }
func (s *storage[T, P]) Destroy()                {}
func (s *storage[T, P]) NamespaceScoped() bool   { return s.namespaced }
func (s *storage[T, P]) GetSingularName() string { return s.singular }
func (s *storage[T, P]) ShortNames() []string    { return s.short }
func (s *storage[T, P]) Categories() []string    { return s.categories }

// query is what a request selects.
type query struct {
	namespace, name string
	labels          labels.Selector
	fields          fields.Selector
}

func queryOf(ctx context.Context, options *internalversion.ListOptions) query {
	q := query{namespace: request.NamespaceValue(ctx), labels: options.LabelSelector, fields: options.FieldSelector}
	if q.labels == nil {
		q.labels = labels.Everything()
	}
	if q.fields == nil {
		q.fields = fields.Everything()
	}
	q.name, _ = q.fields.RequiresExactMatch("metadata.name")
	return q
}

func (s *storage[T, P]) selected(e *entry, q query) []P {
	if e == nil || q.name != "" && !slices.Contains(e.names(), q.name) {
		return nil
	}
	return slices.DeleteFunc(s.project(e, q.namespace), func(o P) bool {
		return !q.labels.Matches(labels.Set(o.GetLabels())) ||
			!q.fields.Matches(fields.Set{"metadata.name": o.GetName(), "metadata.namespace": o.GetNamespace()})
	})
}

func (s *storage[T, P]) all(q query) ([]P, uint64) {
	entries, version := s.board.snapshot(q.name)
	var all []P
	for _, e := range entries {
		all = append(all, s.selected(e, q)...)
	}
	slices.SortFunc(all, func(a, b P) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return all, version
}

func (s *storage[T, P]) Get(ctx context.Context, name string, _ *metav1.GetOptions) (runtime.Object, error) {
	found, _ := s.all(queryOf(ctx, &internalversion.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", name)}))
	if len(found) == 0 {
		return nil, apierrors.NewNotFound(s.resource, name)
	}
	return found[0], nil
}

// List answers in one page, as a server may.
func (s *storage[T, P]) List(ctx context.Context, options *internalversion.ListOptions) (runtime.Object, error) {
	found, version := s.all(queryOf(ctx, options))
	items := make([]runtime.Object, len(found))
	for i, o := range found {
		items[i] = o
	}
	list := s.NewList()
	return list, errors.Join(meta.SetList(list, items), meta.NewAccessor().SetResourceVersion(list, strconv.FormatUint(version, 10)))
}
