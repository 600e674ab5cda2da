package deliver

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/merge"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/phrase"
)

var statefulSet = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}

// remove is done once the member holds no marked object of that name.
func (a *attempt) remove(ctx context.Context) error {
	a.settled, a.warning = nil, ""
	if a.live == nil || !a.marked() {
		a.live = nil
		return nil
	}
	if a.uid == "" {
		// The hub stopped, or lost the answer, between creating the copy and recording it.
		live, err := object.Decode(a.live.JSON)
		if err != nil {
			return err
		}
		if markedByUs(live) {
			a.uid = a.live.UID
		}
	}

	switch {
	case a.Action == Release || a.live.UID != a.uid || a.exempt():
		return a.release(ctx)
	case len(a.live.Finalizers) > 0 && a.live.Deleting():
		return waiting("the deleted copy is held by finalizer " + phrase.List(a.live.Finalizers))
	case a.live.Deleting() && a.GroupKind() == kind.Namespace:
		// It held nothing, and its end is for the member's controller to see to.
		return nil
	case a.removed || a.live.Deleting():
		return errBeingDeleted
	}
	if err := a.authorize(ctx); err != nil {
		return err
	}
	return a.write(func() error { return a.delete(ctx) })
}

// removeAtAnotherVersion removes a copy whose version the member no longer serves.
// If it serves the kind at none, the copy went with its definition.
func (a *attempt) removeAtAnotherVersion(ctx context.Context) error {
	lists, err := a.discover(ctx)
	failed, partial := discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && (!partial || slices.ContainsFunc(slices.Collect(maps.Keys(failed)), func(gv schema.GroupVersion) bool { return gv.Group == a.Group })) {
		return err
	}
	for _, resource := range object.Resources(lists, "get", "delete") {
		if resource.GroupKind() == a.GroupKind() {
			other := *a
			other.Resource, other.mirror, a.removed = resource, nil, false
			return other.converge(ctx)
		}
	}
	return nil
}

const errBeingDeleted = waiting("the copy is being deleted")

func (a *attempt) delete(ctx context.Context) error {
	if a.SpareData && a.GroupKind() == statefulSet {
		live, err := object.Decode(a.live.JSON)
		if err != nil || object.At[string](live, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete" {
			return refused{HoldsData, atoll.KeptForGood + " its claims would be deleted with it; set whenDeleted: Retain on the member"}
		}
	}
	if kind.IsContainer(a.GroupKind()) {
		occupied, err := a.occupied(ctx)
		if err != nil {
			return err
		}
		if occupied {
			return a.release(ctx)
		}
	}
	if err := a.client.DeleteWith(ctx, a.Ref, &a.live.Meta, a.how.Propagation, a.how.GracePeriodSeconds); err != nil {
		return err
	}
	// The watch confirms it, since the answer to a delete does not say if finalizers remain.
	a.removed = true
	return errBeingDeleted
}

func (a *attempt) release(ctx context.Context) error {
	live, err := object.Decode(a.live.JSON)
	if err != nil {
		return err
	}
	target := merge.Detach(live)
	object.Remove(target, labels, atoll.HubLabel)
	object.Remove(target, annotations, atoll.DigestAnnotation, atoll.PullSecretsAnnotation)

	if _, err := a.patch(ctx, merge.Patch(live, target)); err != nil {
		return err
	}
	a.live, a.removed = nil, true
	return nil
}
