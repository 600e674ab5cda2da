package mirror

import (
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"

	"atoll.dev/atoll/internal/moment"
	"atoll.dev/atoll/internal/object"
)

// ErrCold is what a mirror answers until it has listed and begun to watch.
var ErrCold = errors.New("not listed yet")

const (
	firstRetry = 100 * time.Millisecond
	lastRetry  = 10 * time.Second
	// steadyWatch is how long a watch must last for its end to be no sign of trouble.
	steadyWatch = 5 * time.Second
)

// Mirror is a watched copy of the objects of one resource. Set its fields, then call Run.
type Mirror struct {
	Client   Client
	Resource object.Resource
	// Selector is a label selector; empty means every object.
	Selector string
	// Namespace and Name, if set, narrow the mirror to the objects that have them.
	Namespace, Name string
	// Changed hears of each object that appeared (before is nil), changed or went (after is nil),
	// in order. It runs under the mirror's lock, so it must be quick and not call the mirror.
	Changed func(before, after *object.Object)
	// Sight, if set, hears when the mirror gains (nil) or loses sight of the server, outside the lock.
	Sight func(error)
	// Dictionary, if set, packs the objects. Get unpacks them; Changed and Each see them packed.
	Dictionary *object.Dictionary

	// under is the live mirror beneath one of a Draft, whose objects are then only those written, with nil for the removed.
	under *Mirror

	mu      sync.RWMutex
	objects map[types.NamespacedName]*object.Object // nil until listed
	version string                                  // the watch has told of all up to it; only Run writes it
	weight  int                                     // of the objects together
	blind   error
}

// Get returns an object, or nil if there is none. An error means that the mirror cannot tell.
func (m *Mirror) Get(namespace, name string) (*object.Object, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if err := m.err(); err != nil {
		return nil, err
	}
	return m.lookup(types.NamespacedName{Namespace: namespace, Name: name}).Unpacked(), nil
}

func (m *Mirror) lookup(name types.NamespacedName) *object.Object {
	item, known := m.objects[name]
	if !known && m.under != nil {
		item, _ = m.under.Get(name.Namespace, name.Name)
	}
	return item
}

// Err returns why the mirror cannot see its server, or nil.
func (m *Mirror) Err() error {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.err()
}

func (m *Mirror) err() error {
	if m.under != nil {
		return m.under.Err()
	}
	if m.blind == nil && m.objects == nil {
		return ErrCold
	}
	return m.blind
}

// Offer gives the mirror an object that a read or a write returned, so that its user
// need not wait for the watch. The object must match the selector.
func (m *Mirror) Offer(item *object.Object) {
	m.mu.Lock()
	defer m.mu.Unlock()
	// Once the watch has passed this version it knows better: the object may be gone. Where versions have no order, it always does.
	if m.objects != nil && object.Newer(item.ResourceVersion, m.version) {
		m.put(item)
	}
}

// Each calls visit, under the mirror's lock, for every object that was last seen.
func (m *Mirror) Each(visit func(*object.Object)) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, item := range m.objects {
		if item != nil {
			visit(item)
		}
	}
	if m.under != nil {
		m.under.Each(func(item *object.Object) {
			if _, written := m.objects[nameOf(item)]; !written {
				visit(item)
			}
		})
	}
}

// Run keeps the mirror current until ctx ends.
func (m *Mirror) Run(ctx context.Context) {
	delay, mustList := firstRetry, true
	for {
		var err error
		if mustList {
			err = m.list(ctx)
		}
		var opened time.Time
		if err == nil {
			err = m.Client.watch(ctx, m.selection(), m.version, func() {
				opened = time.Now()
				m.see(nil)
			}, m.apply)
		}
		if ctx.Err() != nil {
			return
		}

		// An open stream that merely broke is resumed, and only a failure to do so is told.
		_, refused := errors.AsType[*apierrors.StatusError](err)
		mustList = opened.IsZero() || refused || errors.Is(err, object.ErrTooLarge) || errors.Is(err, errTooMuch)
		if mustList && !expired(err) {
			m.see(err)
		}
		if !opened.IsZero() && time.Since(opened) > steadyWatch {
			delay = firstRetry
		}
		if !moment.Sleep(ctx, wait.Jitter(delay, 0.2)) {
			return
		}
		delay = min(2*delay, lastRetry)
	}
}

func (m *Mirror) selection() selection {
	return selection{Ref: object.Ref{Resource: m.Resource, Namespace: m.Namespace, Name: m.Name}, labels: m.Selector}
}

func expired(err error) bool {
	return apierrors.IsResourceExpired(err) || apierrors.IsGone(err)
}

func (m *Mirror) list(ctx context.Context) error {
	listed := map[types.NamespacedName]*object.Object{}
	version, err := m.Client.list(ctx, m.selection(), func(item *object.Object) error {
		listed[nameOf(item)] = m.pack(item)
		return nil
	})
	if err != nil {
		return err
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	// The list wins even over higher versions, since the server may have been restored.
	known := m.objects
	if known == nil && m.blind == nil {
		m.blind = ErrCold
	}
	m.objects, m.version, m.weight = listed, version, 0
	for name, item := range listed {
		m.weight += item.Weight()
		if before := known[name]; before == nil || before.ResourceVersion != item.ResourceVersion {
			m.Changed(before, item)
		}
	}
	for name, before := range known {
		if listed[name] == nil {
			m.Changed(before, nil)
		}
	}
	return nil
}

func (m *Mirror) apply(kind watch.EventType, item *object.Object) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.version = item.ResourceVersion
	switch kind {
	case watch.Added, watch.Modified:
		m.put(item)
	case watch.Deleted:
		if before := m.objects[nameOf(item)]; before != nil && !object.Newer(before.ResourceVersion, item.ResourceVersion) {
			delete(m.objects, nameOf(item))
			m.weight -= before.Weight()
			m.Changed(before, nil)
		}
	}
	return m.Client.checkWeight(m.weight)
}

func (m *Mirror) put(item *object.Object) {
	before := m.objects[nameOf(item)]
	if before == nil || !atLeast(before.ResourceVersion, item.ResourceVersion) {
		item = m.pack(item)
		m.objects[nameOf(item)] = item
		m.weight += item.Weight() - before.Weight()
		m.Changed(before, item)
	}
}

func (m *Mirror) pack(item *object.Object) *object.Object {
	if m.Dictionary == nil {
		return item
	}
	return m.Dictionary.Pack(item)
}

func (m *Mirror) see(err error) {
	m.mu.Lock()
	changed := (err == nil) != (m.blind == nil) || err != nil && err.Error() != m.blind.Error()
	m.blind = err
	m.mu.Unlock()
	if changed && m.Sight != nil {
		m.Sight(err)
	}
}

func nameOf(item *object.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: item.Namespace, Name: item.Name}
}

func atLeast(a, b string) bool {
	return a == b || object.Newer(a, b)
}
