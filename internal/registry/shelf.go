package registry

import (
	"cmp"
	"maps"
	"strconv"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Shelf serves, to be read and watched, a namespaced kind whose objects are worked out from others and
// kept only in memory. Its resource versions are the process's own, and rise across restarts.
type Shelf[E any, P object[E]] struct {
	Table[P]
	// Shows, if set before the first request, picks the namespaces whose objects can be got, listed and watched.
	Shows    func(namespace string) bool
	resource schema.GroupResource
	list     runtime.Object

	mu sync.RWMutex
	// owned has the objects that stand for each owner.
	owned map[types.NamespacedName][]item[P]
	open  bool
	// version is that of the last change, and removed that of the last which could take an object out of some list.
	version, removed uint64
	// moved is closed at the next change.
	moved chan struct{}
}

// item is an object with the versions at which it appeared and last changed.
type item[P any] struct {
	object        P
	born, version uint64
}

// NewShelf returns a Shelf that is closed.
func NewShelf[E any, P object[E]](resource schema.GroupResource, list runtime.Object, columns Table[P]) *Shelf[E, P] {
	return &Shelf[E, P]{Table: columns, resource: resource, list: list, owned: map[types.NamespacedName][]item[P]{}, moved: make(chan struct{})}
}

// Open starts answering. Until then a reader is told to try again, since an absence would mislead it.
func (s *Shelf[E, P]) Open() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open, s.removed = true, s.advance()
}

// Close drops every object, and ends the watches.
func (s *Shelf[E, P]) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.owned)
	s.open, s.removed = false, s.advance()
}

// Put replaces an owner's objects. It gives a resource version to each that has none, after which the
// object must not change. One that has a version is taken to be the same as last time.
func (s *Shelf[E, P]) Put(owner types.NamespacedName, objects []P) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := byName(s.owned[owner])
	items := make([]item[P], len(objects))
	for i, o := range objects {
		old, known := before[nameOf(o)]
		delete(before, nameOf(o))
		if items[i] = old; known && o.GetResourceVersion() != "" {
			continue
		}
		version := s.advance()
		o.SetResourceVersion(strconv.FormatUint(version, 10))
		if items[i] = (item[P]{o, cmp.Or(old.born, version), version}); known && !maps.Equal(old.object.GetLabels(), o.GetLabels()) {
			s.removed = version
		}
	}
	if len(before) > 0 {
		s.removed = s.advance()
	}
	if s.owned[owner] = items; len(items) == 0 {
		delete(s.owned, owner)
	}
}

func (s *Shelf[E, P]) advance() uint64 {
	s.version = max(s.version+1, uint64(time.Now().UnixMicro())) //nolint:gosec // After 1970.
	close(s.moved)
	s.moved = make(chan struct{})
	return s.version
}

func nameOf(o metav1.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: o.GetNamespace(), Name: o.GetName()}
}

func byName[P metav1.Object](items []item[P]) map[types.NamespacedName]item[P] {
	named := make(map[types.NamespacedName]item[P], len(items))
	for _, it := range items {
		named[nameOf(it.object)] = it
	}
	return named
}
