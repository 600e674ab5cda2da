package fleet

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"

	"atoll.dev/atoll/bench/internal/pace"
)

// A Collection is the objects of one resource in one namespace of one server.
type Collection struct {
	objects  dynamic.ResourceInterface
	metadata metadata.ResourceInterface
	selector string
}

// Collection takes "" for the namespace of a cluster-wide resource.
func (s *Server) Collection(resource schema.GroupVersionResource, namespace Namespace) Collection {
	return Collection{
		objects:  s.Dynamic.Resource(resource).Namespace(string(namespace)),
		metadata: s.metadata.Resource(resource).Namespace(string(namespace)),
	}
}

// Labelled narrows what Metadata, Names, Drain and Purge see.
func (c Collection) Labelled(selector string) Collection {
	c.selector = selector
	return c
}

// Create sends an object as JSON.
func (c Collection) Create(ctx context.Context, object *unstructured.Unstructured) error {
	_, err := c.objects.Create(ctx, object, metav1.CreateOptions{})
	return err
}

// Patch sends a JSON patch.
func (c Collection) Patch(ctx context.Context, name string, patch []byte) error {
	_, err := c.objects.Patch(ctx, name, types.JSONPatchType, patch, metav1.PatchOptions{})
	return err
}

// Delete does not wait for finalizers.
func (c Collection) Delete(ctx context.Context, name string) error {
	return c.objects.Delete(ctx, name, metav1.DeleteOptions{})
}

// Metadata lists the objects without their content. A resource that is not served has none.
func (c Collection) Metadata(ctx context.Context) ([]metav1.PartialObjectMetadata, error) {
	list, err := c.metadata.List(ctx, metav1.ListOptions{LabelSelector: c.selector})
	if err != nil {
		return nil, ignoreRace(err)
	}
	return list.Items, nil
}

// Names lists the objects' names.
func (c Collection) Names(ctx context.Context) ([]string, error) {
	items, err := c.Metadata(ctx)
	names := make([]string, len(items))
	for i := range items {
		names[i] = items[i].Name
	}
	return names, err
}

// Drain deletes every object and waits out their finalizers.
func (c Collection) Drain(ctx context.Context) error {
	return pace.Poll(ctx, func(ctx context.Context) (bool, error) {
		list, err := c.metadata.List(ctx, metav1.ListOptions{LabelSelector: c.selector, Limit: 1})
		switch {
		case err != nil:
			return false, err
		case len(list.Items) == 0:
			return true, nil
		case list.Items[0].DeletionTimestamp != nil:
			return false, nil
		}
		return false, c.metadata.DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: c.selector})
	})
}

// Purge deletes every object without waiting for whoever holds its finalizers.
func (c Collection) Purge(ctx context.Context) error {
	return pace.Poll(ctx, func(ctx context.Context) (bool, error) {
		names, err := c.Names(ctx)
		if err != nil {
			return false, err
		}
		return len(names) == 0, pace.Share(ctx, pace.Clients, names, c.purge)
	})
}

func (c Collection) purge(ctx context.Context, name string) error {
	err := c.metadata.Delete(ctx, name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))})
	if err == nil {
		_, err = c.metadata.Patch(ctx, name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
	}
	return ignoreRace(err)
}
