// Package hubclient calls a hub with one caller's credentials, for the commands and the dashboard alike.
package hubclient

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/object"
)

// Client has no rate limit. It reads discovery once, and only if it is asked about a kind.
type Client struct {
	rest      *rest.RESTClient
	metadata  metadata.Interface
	discovery discovery.CachedDiscoveryInterfaceWithContext
	mapper    meta.RESTMapperWithContext
}

// New returns a client of the hub that config names.
func New(config *rest.Config) (*Client, error) {
	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	// Searching every kind lists the deprecated ones too, which is no fault of the user's.
	config.QPS, config.WarningHandlerWithContext = -1, rest.NoWarnings{}
	served, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	c := &Client{discovery: memory.NewMemCacheClientWithContext(served)}
	c.mapper = restmapper.NewShortcutExpanderWithContext(restmapper.NewDeferredDiscoveryRESTMapperWithContext(c.discovery), c.discovery, nil)
	if c.metadata, err = metadata.NewForConfig(config); err != nil {
		return nil, err
	}
	config.APIPath, config.GroupVersion = "/apis", &v1alpha1.GroupVersion
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	c.rest, err = rest.RESTClientFor(config)
	return c, err
}

// Probe asks for a path, and drops the answer.
func (c *Client) Probe(ctx context.Context, path ...string) error {
	return c.rest.Get().AbsPath(path...).Do(ctx).Error()
}

// Read decodes one object, or a subresource of it. The namespace is empty for a cluster-wide one.
func (c *Client) Read(ctx context.Context, into any, resource schema.GroupVersionResource, namespace, name string, subresource ...string) error {
	return decode(ctx, c.get(resource, namespace).Name(name).SubResource(subresource...), into)
}

func (c *Client) get(resource schema.GroupVersionResource, namespace string) *rest.Request {
	return c.rest.Get().AbsPath("apis", resource.Group, resource.Version).NamespaceIfScoped(namespace, namespace != "").Resource(resource.Resource)
}

func list[T any](ctx context.Context, request *rest.Request) ([]T, error) {
	var all struct {
		Items []T `json:"items"`
	}
	err := decode(ctx, request, &all)
	return all.Items, err
}

func decode(ctx context.Context, request *rest.Request, into any) error {
	result := request.Do(ctx)
	body, err := result.Raw()
	switch {
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%w; ask the hub's administrator for that right", result.Error())
	case err != nil:
		return fmt.Errorf("cannot read %s from the hub: %w", request.URL().Path, result.Error())
	}
	return object.Unmarshal(body, into)
}
