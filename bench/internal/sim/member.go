package sim

import (
	"bytes"
	"fmt"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
)

// A Member is one simulated cluster.
type Member struct {
	Name, URL string
	fleet     *Fleet
	frozen    atomic.Bool

	mu      sync.Mutex
	version int64
	// resources are by group and plural, as in "apps/deployments".
	resources map[string]*resource
}

type resource struct {
	items map[types.NamespacedName]*item
	// deleted is the version of the last deletion. No watch can start before it.
	deleted  int64
	watchers map[*watcher]bool
}

type event struct {
	kind watch.EventType
	*item
}

// A watcher's events belong to the member's lock.
type watcher struct {
	selection
	events []event
	ready  chan struct{}
}

func newMember(f *Fleet, name, url string) *Member {
	m := &Member{Name: name, URL: url, fleet: f, resources: map[string]*resource{}}
	_ = m.Seed("/namespaces", "", []byte(`{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"kube-system"}}`))
	return m
}

// SetFrozen has the member accept requests and never answer them, or answer new ones again.
func (m *Member) SetFrozen(frozen bool) { m.frozen.Store(frozen) }

// Seed gives the member an object of a resource such as "/pods" or "apps/deployments".
func (m *Member) Seed(resource, namespace string, manifest []byte) error {
	s, err := m.fleet.shapeOf(namespace, manifest)
	if err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.put(m.resource(resource), s)
	return nil
}

// The rest needs the lock.

func (m *Member) resource(name string) *resource {
	if m.resources[name] == nil {
		m.resources[name] = &resource{items: map[types.NamespacedName]*item{}, watchers: map[*watcher]bool{}}
	}
	return m.resources[name]
}

// put stores a shape and returns the item as written. A Deployment then gets its status in a second change.
func (m *Member) put(r *resource, s *shape) *item {
	next := item{shape: s, uid: fmt.Sprintf("%s-%027d", m.Name, m.version), generation: 1}
	if last := r.items[s.name]; last != nil {
		next.uid, next.generation, next.observed = last.uid, last.generation, last.observed
		if !bytes.Equal(last.content, s.content) {
			next.generation++
		}
	}
	written := m.store(r, next)
	if s.replicas != nil && next.observed != next.generation {
		next.observed = next.generation
		m.store(r, next)
	}
	return written
}

func (m *Member) store(r *resource, next item) *item {
	m.version++
	next.version = m.version
	r.tell(r.items[next.name], &next, &next)
	r.items[next.name] = &next
	return &next
}

func (m *Member) remove(r *resource, last item) {
	m.version++
	last.version, r.deleted = m.version, m.version
	r.tell(&last, nil, &last)
	delete(r.items, last.name)
}

func (r *resource) tell(before, after, shown *item) {
	for w := range r.watchers {
		switch was, is := w.matches(before), w.matches(after); {
		case was && is:
			w.add(event{watch.Modified, shown})
		case is:
			w.add(event{watch.Added, shown})
		case was:
			w.add(event{watch.Deleted, shown})
		}
	}
}

func (w *watcher) add(e event) {
	w.events = append(w.events, e)
	select {
	case w.ready <- struct{}{}:
	default:
	}
}
