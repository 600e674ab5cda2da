package computed

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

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

func (s *storage[T, P]) selected(e *entry, q registry.Query) []P {
	if e == nil || q.Name != "" && !slices.Contains(e.names(), q.Name) {
		return nil
	}
	return slices.DeleteFunc(s.project(e, q.Namespace), func(o P) bool { return !q.Matches(o) })
}

func (s *storage[T, P]) all(q registry.Query) ([]P, uint64) {
	entries, version := s.board.snapshot(q.Name)
	var all []P
	for _, e := range entries {
		all = append(all, s.selected(e, q)...)
	}
	return all, version
}

func (s *storage[T, P]) Get(ctx context.Context, name string, _ *metav1.GetOptions) (runtime.Object, error) {
	found, _ := s.all(registry.QueryByName(ctx, name))
	if len(found) == 0 {
		return nil, apierrors.NewNotFound(s.resource, name)
	}
	return found[0], nil
}

// List answers in one page, as a server may.
func (s *storage[T, P]) List(ctx context.Context, options *internalversion.ListOptions) (runtime.Object, error) {
	found, version := s.all(registry.QueryOf(ctx, options))
	return registry.FillList(s.NewList(), found, version)
}
