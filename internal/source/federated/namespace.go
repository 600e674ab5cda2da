package federated

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/karmada/policy"
	api "atoll.dev/atoll/api/kubefed/federated"
	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
	"atoll.dev/atoll/internal/source/custody"
)

func (t *subject) isNamespace() bool {
	return t.Ref.Kind == api.NamespaceKind
}

// placesNamespace reports whether a FederatedNamespace places its Namespace, besides bounding the contents.
func (t *subject) placesNamespace() bool {
	return t.isNamespace() && t.source.scope == "" && t.Name != metav1.NamespaceDefault && !policy.ReservedNamespace(t.Name)
}

// bounds reads the object's FederatedNamespace.
func (t *subject) bounds(ctx context.Context, last *binding.Record) (bounds, error) {
	s := t.source
	if t.Namespace == "" || t.isNamespace() {
		return unbounded, nil
	}
	home, err := custody.Get(s.watchOf(api.NamespaceKind), t.Namespace, t.Namespace)
	switch {
	case err != nil:
		return bounds{}, err
	case home.Object != nil && !home.Deleting():
		spec, err := custody.Spec[api.Spec](home.Object)
		return bounds{placement: spec.Placement}, err
	case s.scope == "":
		return bounds{missing: true, deleted: home.Object != nil && s.takesContents(&home)}, nil
	case home.Object == nil && last == nil:
		// Here an absence widens the placement, and the two may have been written in one breath.
		return unbounded, home.ConfirmAbsence(ctx)
	}
	return unbounded, nil
}

// takesContents reports whether deleting a FederatedNamespace removes the copies of what it bounds.
func (s *Source) takesContents(home *custody.Object) bool {
	return s.scope == "" && home.Name == home.Namespace && home.Marks().Held && !s.leavesCopies(home)
}

// awaitsContents reports whether a deleted FederatedNamespace must stay. Once it has gone it is
// merely missing, so each removal that it stands for has to be stored first.
func (t *subject) awaitsContents() (bool, error) {
	if !t.isNamespace() || !t.source.takesContents(&t.inCustody) {
		return false, nil
	}
	for _, m := range t.source.allWatches() {
		if err := m.Err(); err != nil && !apierrors.IsNotFound(err) {
			return true, fmt.Errorf("%w: %w", engine.ErrNotYet, err)
		}
	}
	return !t.source.households.settled(t.Name), nil
}

// settle notes that an object no longer keeps its FederatedNamespace from going.
func (s *Source) settle(key object.Key, gone bool) {
	if s.households.settle(key, gone) {
		s.options.Wake(queue.Routine, keyOf(api.NamespaceKind, key.Namespace, key.Namespace))
	}
}

// hubNamespace returns the Namespace that a FederatedNamespace stands for.
func (t *subject) hubNamespace() (custody.Object, error) {
	namespace, err := custody.Get(t.source.namespaces, "", t.Name)
	if err == nil && namespace.Object == nil {
		err = engine.ErrNotYet
	}
	return namespace, err
}

// takeOver ends the automatic propagation of a Namespace. It comes after the FederatedNamespace's
// decision is stored, so that the copies which that wants pass to it, and are not deleted.
func (t *subject) takeOver(ctx context.Context, outcome *engine.Outcome) error {
	if !t.placesNamespace() || outcome.Intent.Deleted || outcome.Reason != "" || len(outcome.Intent.Manifests) == 0 {
		return nil
	}
	namespace, err := t.hubNamespace()
	if err != nil || namespace.Annotations[atoll.FederatedAnnotation] != "" {
		return err
	}
	return namespace.Patch(ctx, namespace.Ref, "", object.Tree{"metadata": object.Tree{"annotations": object.Tree{atoll.FederatedAnnotation: "true"}}})
}
