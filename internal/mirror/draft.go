package mirror

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"atoll.dev/atoll/internal/object"
)

// errDraft answers any write that a draft does not make itself, so that none reaches the server.
var errDraft = errors.New("a draft cannot make this write")

// Draft is a server as it would be after some writes, which stay in memory.
// Whatever has not been written is read from the server, or from its mirrors, when it is asked for.
type Draft struct {
	server  Client
	convert Converter

	// mu is held around each write, and so around the Changed of the draft's mirrors.
	mu      sync.Mutex
	written map[object.Key]written
	mirrors map[schema.GroupKind][]*Mirror
}

// Converter returns an object, which is at one version of its kind, at another.
type Converter func(o *object.Object, from, to object.Resource) (*object.Object, error)

// written has no object if that was removed.
type written struct {
	resource object.Resource
	object   *object.Object
}

// NewDraft returns a draft of a server with no writes yet.
func NewDraft(server Client, convert Converter) *Draft {
	return &Draft{server: server, convert: convert, written: map[object.Key]written{}, mirrors: map[schema.GroupKind][]*Mirror{}}
}

// Client gets from the draft and patches in it. Its lists are the server's, and its other writes fail.
func (d *Draft) Client() Client {
	return Client{HTTP: d.server.HTTP, URL: d.server.URL, draft: d}
}

// Fork returns a mirror of the draft that needs no Run: it shows what live does, and the later
// writes, of which changed hears. A live that holds no Client stands for a kind with no objects yet.
func (d *Draft) Fork(live *Mirror, changed func(before, after *object.Object)) *Mirror {
	m := &Mirror{Client: d.Client(), Resource: live.Resource, Changed: changed, objects: map[types.NamespacedName]*object.Object{}}
	if live.Client.HTTP != nil {
		m.under = live
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.mirrors[m.Resource.GroupKind()] = append(d.mirrors[m.Resource.GroupKind()], m)
	return m
}

// Put stores an object. One that is being deleted goes once it has no finalizer.
func (d *Draft) Put(resource object.Resource, o *object.Object) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.put(resource, o)
}

func (d *Draft) put(resource object.Resource, o *object.Object) error {
	w, name := written{resource, o}, nameOf(o)
	if o.Deleting() && len(o.Finalizers) == 0 {
		w.object = nil
	}
	d.written[resource.Key(name.Namespace, name.Name)] = w
	for _, m := range d.mirrors[resource.GroupKind()] {
		after, err := d.at(w, m.Resource)
		if err != nil {
			return err
		}
		m.overlay(name, after)
	}
	return nil
}

func (d *Draft) at(w written, resource object.Resource) (*object.Object, error) {
	if w.object == nil || w.resource.Version == resource.Version {
		return w.object, nil
	}
	return d.convert(w.object, w.resource, resource)
}

// Within returns the objects in a namespace, of the kinds that have a forked mirror.
func (d *Draft) Within(namespace string) (refs []object.Ref) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, mirrors := range d.mirrors {
		mirrors[0].Each(func(o *object.Object) {
			if o.Namespace == namespace {
				refs = append(refs, object.Ref{Resource: mirrors[0].Resource, Namespace: namespace, Name: o.Name})
			}
		})
	}
	return slices.SortedFunc(slices.Values(refs), func(a, b object.Ref) int { return a.Key().Compare(b.Key()) })
}

func (d *Draft) get(ctx context.Context, ref object.Ref) (*object.Object, error) {
	d.mu.Lock()
	o, known, err := d.recall(ref)
	d.mu.Unlock()
	switch {
	case !known:
		return d.server.Get(ctx, ref)
	case o == nil && err == nil:
		return nil, apierrors.NewNotFound(schema.GroupResource{Group: ref.Group, Resource: ref.Plural}, ref.Name)
	}
	return o, err
}

// recall finds an object in memory. A mirror's silence is not known to be an absence.
func (d *Draft) recall(ref object.Ref) (o *object.Object, known bool, err error) {
	w, known := d.written[ref.Key()]
	if mirrors := d.mirrors[ref.GroupKind()]; !known && len(mirrors) > 0 {
		w.resource = mirrors[0].Resource
		w.object, _ = mirrors[0].Get(ref.Namespace, ref.Name)
		known = w.object != nil
	}
	o, err = d.at(w, ref.Resource)
	return o, known, err
}

func (d *Draft) patch(ctx context.Context, ref object.Ref, kind types.PatchType, patch []byte) (reply Reply, err error) {
	if kind != types.MergePatchType {
		return reply, errDraft
	}
	current, err := d.get(ctx, ref)
	if err != nil {
		return reply, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if latest, _, _ := d.recall(ref); latest != nil {
		current = latest
	}
	patched, err := jsonpatch.MergePatch(current.JSON, patch)
	if err != nil {
		return reply, fmt.Errorf("patch %s: %w", ref.Key(), err)
	}
	if reply.Object, err = object.Parse(patched); err != nil {
		return reply, err
	}
	return reply, d.put(ref.Resource, reply.Object)
}

// overlay puts an object, or its absence, over whatever the live mirror shows.
func (m *Mirror) overlay(name types.NamespacedName, after *object.Object) {
	m.mu.Lock()
	defer m.mu.Unlock()
	before := m.lookup(name)
	if m.objects[name] = after; before != nil || after != nil {
		m.Changed(before, after)
	}
}
