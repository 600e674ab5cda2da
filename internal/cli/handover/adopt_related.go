package handover

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/hubclient"
	"atoll.dev/atoll/internal/object"
)

// addNamespaces adds those of the templates, since a hub that still owned one would delete all that is in it.
// It returns those that the caller has no right to adopt.
func (h *handover) addNamespaces(ctx context.Context) (leftOut []object.Key, _ error) {
	barred := h.passOverNamespaces(ctx)
	known := h.chosen().Insert(namespaceKey(""), namespaceKey(corev1.NamespaceDefault))
	var missing []object.Key
	for _, t := range h.templates {
		if key := namespaceKey(t.Namespace); !known.Has(key) {
			known.Insert(key)
			missing = append(missing, key)
		}
	}
	if barred {
		return missing, nil
	}
	return nil, h.add(ctx, missing)
}

// addDependencies adds what propagateDeps sends along with the templates, and waits until the hub has looked at it.
func (h *handover) addDependencies(ctx context.Context) error {
	chosen := h.chosen()
	isChosen := func(source v1alpha1.ObjectRef) bool { return chosen.Has(object.Key(source)) }
	var missing []object.Key
	for _, s := range h.surveyed {
		if !isChosen(s.Source) && slices.ContainsFunc(s.NeededBy, isChosen) {
			missing = append(missing, object.Key(s.Source))
		}
	}
	if err := h.add(ctx, missing); err != nil || len(missing) == 0 {
		return err
	}
	return h.await(ctx, h.every((*template).lookedAt))
}

func (h *handover) chosen() sets.Set[object.Key] {
	keys := sets.New[object.Key]()
	for _, t := range h.templates {
		keys.Insert(t.key())
	}
	return keys
}

func (h *handover) add(ctx context.Context, keys []object.Key) error {
	added, err := hubclient.Gather(ctx, keys, func(ctx context.Context, key object.Key) (*template, error) {
		ref, err := h.hub.Ref(ctx, key)
		if err != nil {
			return nil, err
		}
		return h.read(ctx, ref)
	})
	if err != nil {
		return fmt.Errorf("what the objects need must be adopted too, but %w", err)
	}
	h.templates = append(h.templates, added...)
	return nil
}
