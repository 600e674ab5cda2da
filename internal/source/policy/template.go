package policy

import (
	"context"
	"fmt"
	"slices"

	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/render"
	"atoll.dev/atoll/internal/source/custody"
)

// template is one object on the hub for the length of one call from the engine.
type template struct {
	inCustody
	*notes
	source *Source
	kind   *served
}

type inCustody = custody.Object

// notes are what is remembered of a template between calls. The engine never overlaps those.
type notes struct {
	custody.Notes
	manifest *render.Template
	rendered *object.Meta // the state that manifest was made from
	// unclaim says that the template's claim is to go, once its record no longer needs it.
	unclaim bool
	// watching are the terms under which the template is in dependents.
	watching []term
	// said is the last news that was announced, or zero if this process has had none.
	said news
}

// template returns the object of a key. Its Object is nil if the watch shows none.
func (s *Source) template(key object.Key) (*template, error) {
	k := s.kindOf(key)
	t := &template{notes: s.notes.Open(key), source: s, kind: k}
	if k == nil {
		return t, engine.ErrNotYet
	}

	var err error
	t.inCustody, err = custody.Get(k.mirror, key.Namespace, key.Name)
	return t, err
}

func (s *Source) forget(key object.Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n := s.notes.Forget(key); n != nil {
		s.dependents.remove(key, n.watching)
	}
}

func marksOf(o *object.Object) marks {
	return readMarks(o.Labels, o.Annotations, o.Finalizers)
}

// mark writes marks to the template, unless it has them.
func (t *template) mark(ctx context.Context, m marks) error {
	now := marksOf(t.Object)
	if m.federated = now.federated; m == now {
		return nil
	}
	labels, annotations := m.metadata()
	return t.Patch(ctx, t.Ref, "", object.Tree{"metadata": object.Tree{
		"labels": orNull(labels), "annotations": orNull(annotations), "finalizers": custody.Marks{Held: m.held}.Finalizers(t.Finalizers),
	}})
}

func orNull(pairs map[string]string) object.Tree {
	patch := object.Tree{}
	for key, value := range pairs {
		if patch[key] = value; value == "" {
			patch[key] = nil
		}
	}
	return patch
}

// at locates the template at a version, or at the watched one if the hub has dropped that.
func (t *template) at(version string) object.Ref {
	ref := t.Ref
	if slices.Contains(t.kind.versions, version) {
		ref.Version = version
	}
	return ref
}

// read returns the very state that the watch shows, at any version.
func (t *template) read(ctx context.Context, ref object.Ref) (*object.Object, error) {
	if ref == t.Ref {
		return t.Object, nil
	}
	read, err := t.source.hub.Get(ctx, ref)
	if err != nil {
		return nil, fmt.Errorf("read the template as %s: %w", ref.APIVersion(), err)
	}
	if read.ResourceVersion != t.ResourceVersion {
		return nil, engine.ErrNotYet
	}
	return read, nil
}

// render returns the template's manifest at a version.
func (t *template) render(ctx context.Context, version string) (*render.Template, error) {
	ref := t.at(version)
	rules := t.source.interpreters.rulesOf(ref.Resource)
	if t.manifest != nil && t.manifest.Ref == ref && t.manifest.Rules == rules && t.rendered.SameContent(&t.Meta) {
		return t.manifest, nil
	}

	read, err := t.read(ctx, ref)
	if err != nil {
		return nil, err
	}
	manifest, err := t.source.options.Renderer.Render(ref.Resource, rules, read)
	if err != nil {
		return nil, err
	}
	// Members know an unchanged manifest by its pointer.
	if t.manifest == nil || !manifest.Same(t.manifest.Manifest) {
		t.manifest = manifest
		t.source.unwatch(t.Ref.Key(), t.notes)
	}
	t.rendered = new(t.Meta)
	return t.manifest, nil
}
