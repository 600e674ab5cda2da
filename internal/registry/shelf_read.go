package registry

import (
	"cmp"
	"context"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// snapshot is what a query selects at one version.
type snapshot[P any] struct {
	items            []item[P]
	version, removed uint64
	moved            <-chan struct{}
}

func (s *Shelf[E, P]) look(q Query) (snapshot[P], error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	seen := snapshot[P]{version: s.version, removed: s.removed, moved: s.moved}
	if !s.open {
		return seen, s.errClosed()
	}
	for _, items := range s.owned {
		for _, it := range items {
			if q.Matches(it.object) && (s.Shows == nil || s.Shows(it.object.GetNamespace())) {
				seen.items = append(seen.items, it)
			}
		}
	}
	return seen, nil
}

func (s *Shelf[E, P]) errClosed() error {
	err := apierrors.NewServiceUnavailable("the hub has yet to work out its " + s.resource.Resource + "; try again in a moment")
	err.ErrStatus.Details = &metav1.StatusDetails{RetryAfterSeconds: 1}
	return err
}

// Of returns a list of an owner's objects, whatever their namespaces.
func (s *Shelf[E, P]) Of(owner types.NamespacedName) (runtime.Object, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if !s.open {
		return nil, s.errClosed()
	}
	return s.listOf(s.owned[owner], s.version)
}

// Get implements rest.Getter.
func (s *Shelf[E, P]) Get(ctx context.Context, name string, _ *metav1.GetOptions) (runtime.Object, error) {
	seen, err := s.look(QueryByName(ctx, name))
	if len(seen.items) == 0 {
		return nil, cmp.Or(err, error(apierrors.NewNotFound(s.resource, name)))
	}
	return seen.items[0].object.DeepCopyObject(), nil
}

// List implements rest.Lister. It answers in one page, as a server may.
func (s *Shelf[E, P]) List(ctx context.Context, options *internalversion.ListOptions) (runtime.Object, error) {
	seen, err := s.look(QueryOf(ctx, options))
	if err != nil {
		return nil, err
	}
	return s.listOf(seen.items, seen.version)
}

func (s *Shelf[E, P]) listOf(items []item[P], version uint64) (runtime.Object, error) {
	objects := make([]P, len(items))
	for i, it := range items {
		objects[i] = it.object
	}
	return FillList(s.NewList(), objects, version)
}

// New implements rest.Storage.
func (s *Shelf[E, P]) New() runtime.Object { return P(new(E)) }

// Destroy implements rest.Storage.
func (s *Shelf[E, P]) Destroy() {}

// NewList implements rest.Lister.
func (s *Shelf[E, P]) NewList() runtime.Object { return s.list.DeepCopyObject() }

// NamespaceScoped implements rest.Scoper.
func (s *Shelf[E, P]) NamespaceScoped() bool { return true }

// GetSingularName implements rest.SingularNameProvider.
func (s *Shelf[E, P]) GetSingularName() string { return strings.TrimSuffix(s.resource.Resource, "s") }
