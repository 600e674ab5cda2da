package custody

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
)

// Object is one object on the hub for the length of one call from the engine.
// Its writes fail unless the object is still as it was read.
type Object struct {
	// Object is nil if the watch shows none. It follows the writes that are made here.
	*object.Object
	// Ref is at the version that the kind is watched at.
	Ref    object.Ref
	mirror *mirror.Mirror
}

// Get returns an object as a mirror shows it, or engine.ErrNotYet if that cannot see.
func Get(m *mirror.Mirror, namespace, name string) (o Object, err error) {
	o = Object{Ref: object.Ref{Resource: m.Resource, Namespace: namespace, Name: name}, mirror: m}
	if o.Object, err = m.Get(namespace, name); err != nil {
		return o, fmt.Errorf("%w: %w", engine.ErrNotYet, err)
	}
	return o, nil
}

// PriorityOf returns the urgency of a change that a mirror tells of.
func PriorityOf(before, after *object.Object) queue.Priority {
	if before != nil && after != nil && !after.Deleting() && !before.SameContent(&after.Meta) {
		return queue.Fresh
	}
	return queue.Routine
}

// ConfirmAbsence returns nil if the store, too, lacks an object that the watch does not show.
func (o *Object) ConfirmAbsence(ctx context.Context) error {
	_, err := o.mirror.Client.Get(ctx, o.Ref)
	switch {
	case apierrors.IsNotFound(err):
		return nil
	case err != nil:
		return fmt.Errorf("read %s: %w", o.Ref.Key(), err)
	}
	return engine.ErrNotYet
}

// Marks returns the object's.
func (o *Object) Marks() Marks {
	return ReadMarks(o.Annotations, o.Finalizers)
}

// Hold stores the finalizer, if admission has not.
func (o *Object) Hold(ctx context.Context) error {
	return o.setHeld(ctx, true)
}

// LetGo removes the finalizer.
func (o *Object) LetGo(ctx context.Context) error {
	if err := o.setHeld(ctx, false); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

func (o *Object) setHeld(ctx context.Context, held bool) error {
	if o.Marks().Held == held {
		return nil
	}
	return o.SetFinalizers(ctx, Marks{Held: held}.Finalizers(o.Finalizers))
}

// SetFinalizers replaces the object's.
func (o *Object) SetFinalizers(ctx context.Context, finalizers []string) error {
	metadata := object.Tree{"finalizers": finalizers}
	// This write ends the object, so the server is spared working out who owns each field. A Namespace may outlast its finalizers.
	if len(finalizers) == 0 && o.Deleting() && o.Ref.GroupKind() != kind.Namespace {
		metadata["managedFields"] = []object.Tree{{}}
	}
	return o.Patch(ctx, o.Ref, "", object.Tree{"metadata": metadata})
}

// Patch sends a merge patch to the object at any version, or to one of its subresources.
func (o *Object) Patch(ctx context.Context, at object.Ref, subresource string, patch object.Tree) error {
	object.Set(patch, o.ResourceVersion, "metadata", "resourceVersion")
	reply, err := o.mirror.Client.Patch(ctx, at, subresource, types.MergePatchType, patch)
	return o.follow(at, reply, err)
}

// SetStatus replaces the whole status. Nothing else is sent, so the server has no spec to decode, patch or compare.
// That suits custom kinds and those of package registry. Kubernetes' own would take their metadata from the request too.
func (o *Object) SetStatus(ctx context.Context, status any) error {
	body, err := object.Encode(object.Tree{
		"apiVersion": o.Ref.APIVersion(), "kind": o.Ref.Kind, "status": status,
		"metadata": object.Tree{"name": o.Name, "resourceVersion": o.ResourceVersion},
	})
	if err != nil {
		return err
	}
	reply, err := o.mirror.Client.Replace(ctx, o.Ref, "status", body)
	return o.follow(o.Ref, reply, err)
}

// follow takes in the answer to a write.
func (o *Object) follow(at object.Ref, reply mirror.Reply, err error) error {
	if err != nil {
		return fmt.Errorf("write to %s: %w", at.Key(), err)
	}
	if at == o.Ref {
		o.Object = reply.Object
		// A write that ended the object is answered with its last version, which the mirror ignores.
		o.mirror.Offer(reply.Object)
	}
	return nil
}
