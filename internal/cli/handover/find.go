package handover

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/hubclient"
	"atoll.dev/atoll/internal/object"
)

// find reads the templates that the request chooses.
func (h *handover) find(ctx context.Context) error {
	if len(h.Named) == 0 {
		return h.search(ctx)
	}
	seen := sets.New[types.UID]()
	for _, subject := range h.Named {
		ref, err := h.hub.Locate(ctx, subject, h.Namespace)
		if err != nil {
			return err
		}
		t, err := h.read(ctx, ref)
		if err != nil {
			return err
		}
		if t.named = true; !seen.Has(t.UID) {
			seen.Insert(t.UID)
			h.templates = append(h.templates, t)
		}
	}
	return nil
}

func (h *handover) read(ctx context.Context, ref object.Ref) (*template, error) {
	found, err := h.hub.Template(ctx, ref)
	return &template{PartialObjectMetadata: found, client: h.hub.Metadata(ref)}, err
}

// search goes through every kind, since a released template has no summary to be found by.
func (h *handover) search(ctx context.Context) error {
	kinds, err := h.hub.Kinds(ctx)
	if err != nil {
		return fmt.Errorf("cannot list the hub's kinds (%w); name the objects instead", err)
	}
	found, err := hubclient.Gather(ctx, object.Resources(kinds, "list", "patch"), h.searchKind)
	h.templates = slices.Concat(found...)
	return err
}

// searchKind passes over a kind that the caller may not list.
func (h *handover) searchKind(ctx context.Context, kind object.Resource) (found []*template, _ error) {
	if !policy.Matchable(kind.GroupKind()) {
		return nil, nil
	}
	scope, err := h.hub.Ref(ctx, kind.Key(h.Namespace, ""), kind.Version)
	options := metav1.ListOptions{LabelSelector: h.Selector}
	switch {
	case err != nil:
		return nil, err
	case h.AllNamespaces:
		scope.Namespace = ""
	case scope.Key() == namespaceKey(""):
		options.FieldSelector = "metadata.name=" + h.Namespace
	case scope.Namespace == "":
		return nil, nil
	}
	list, err := h.hub.Metadata(scope).List(ctx, options)
	if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot list %s: %w", kind.Plural, err)
	}
	for i := range list.Items {
		item := &list.Items[i]
		item.SetGroupVersionKind(kind.GroupVersionKind())
		found = append(found, &template{PartialObjectMetadata: item, client: h.hub.Metadata(object.Ref{Resource: kind, Namespace: item.Namespace})})
	}
	return found, nil
}

// passOverNamespaces reports whether the caller cannot see how a Namespace fares, and then drops those that were not named.
func (h *handover) passOverNamespaces(ctx context.Context) bool {
	if h.hub.SeesClusterWide(ctx) {
		return false
	}
	h.templates = slices.DeleteFunc(h.templates, func(t *template) bool { return t.isNamespace() && !t.named })
	return true
}
