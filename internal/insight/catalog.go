package insight

import (
	"context"
	"io"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
)

// catalog finds the hub's kinds for one request. It asks only about the groups that come up.
type catalog struct {
	hub   mirror.Client
	lists map[schema.GroupVersion][]metav1.APIResource
}

// served is a kind that the hub has or, with a definition, that a plan gives it.
type served struct {
	object.Resource
	namespaced bool
	definition *definition
}

func newCatalog(hub mirror.Client) *catalog {
	return &catalog{hub: hub, lists: map[schema.GroupVersion][]metav1.APIResource{}}
}

// find returns nil if the hub does not serve a kind at that version.
func (c *catalog) find(ctx context.Context, gvk schema.GroupVersionKind) (*served, error) {
	resources, known := c.lists[gvk.GroupVersion()]
	if !known && gvk.Version != "" {
		var list metav1.APIResourceList
		if err := c.discover(ctx, gvk.GroupVersion(), &list); err != nil {
			return nil, err
		}
		resources, c.lists[gvk.GroupVersion()] = list.APIResources, list.APIResources
	}
	for i := range resources {
		if r := &resources[i]; r.Kind == gvk.Kind && !strings.Contains(r.Name, "/") {
			return &served{Resource: object.Resource{Group: gvk.Group, Version: gvk.Version, Kind: r.Kind, Plural: r.Name}, namespaced: r.Namespaced}, nil
		}
	}
	return nil, nil
}

// findAny is like find, at whichever version has the kind.
func (c *catalog) findAny(ctx context.Context, gk schema.GroupKind) (*served, error) {
	if gk.Group == "" {
		return c.find(ctx, gk.WithVersion("v1"))
	}
	var group metav1.APIGroup
	if err := c.discover(ctx, schema.GroupVersion{Group: gk.Group}, &group); err != nil {
		return nil, err
	}
	for _, version := range group.Versions {
		if found, err := c.find(ctx, gk.WithVersion(version.Version)); found != nil || err != nil {
			return found, err
		}
	}
	return nil, nil
}

// discover leaves into as it is if there is no such group or version. The hub asks in its own name, so only plain names make a path.
func (c *catalog) discover(ctx context.Context, gv schema.GroupVersion, into any) error {
	for _, name := range []string{gv.Group, gv.Version} {
		if name != "" && len(validation.IsDNS1123Subdomain(name)) > 0 {
			return nil
		}
	}
	body, err := c.hub.Open(ctx, object.Ref{Resource: object.Resource{Group: gv.Group, Version: gv.Version}}, nil)
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer body.Close()
	data, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	return object.Unmarshal(data, into)
}
