package hubclient

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"atoll.dev/atoll/internal/object"
)

// A Subject is an object as a user names it, with any word that kubectl takes for its kind.
type Subject struct{ Kind, Name string }

// ParseSubject reads KIND/NAME, or KIND and NAME.
func ParseSubject(args ...string) (Subject, error) {
	kind, name, _ := strings.Cut(strings.Join(args, "/"), "/")
	if kind == "" || name == "" || len(rest.IsValidPathSegmentName(name)) > 0 {
		return Subject{}, fmt.Errorf("%q does not name one object; write KIND/NAME, such as deploy/cart", strings.Join(args, " "))
	}
	return Subject{kind, name}, nil
}

func (s Subject) String() string { return s.Kind + "/" + s.Name }

// NotOnHub is the error for a Subject that names nothing on the hub.
type NotOnHub struct{ error }

// NoSuch returns the NotOnHub of an object whose kind the hub has.
func NoSuch(key object.Key) error {
	return NotOnHub{fmt.Errorf("the hub has no %s; check the name, and the namespace given by -n", key)}
}

// Kinds returns the hub's resources, each at its preferred version.
func (c *Client) Kinds(ctx context.Context) ([]*metav1.APIResourceList, error) {
	return c.discovery.ServerPreferredResourcesWithContext(ctx)
}

// Locate returns where the hub would have a subject. The namespace counts only if its kind has namespaces.
func (c *Client) Locate(ctx context.Context, subject Subject, namespace string) (object.Ref, error) {
	versioned, unversioned := schema.ParseResourceArg(strings.ToLower(subject.Kind))
	gvk, err := c.mapper.KindForWithContext(ctx, unversioned.WithVersion(""))
	if err != nil && versioned != nil {
		gvk, err = c.mapper.KindForWithContext(ctx, *versioned)
	}
	if meta.IsNoMatchError(err) {
		return object.Ref{}, NotOnHub{fmt.Errorf("the hub has no kind %q; kubectl api-resources lists those that it has", subject.Kind)}
	} else if err != nil {
		return object.Ref{}, fmt.Errorf("cannot look up the kind %q: %w", subject.Kind, err)
	}
	return c.Ref(ctx, object.Key{Group: gvk.Group, Kind: gvk.Kind, Namespace: namespace, Name: subject.Name}, gvk.Version)
}

// Ref returns where the hub would have an object, at the given version or else the preferred one.
func (c *Client) Ref(ctx context.Context, key object.Key, version ...string) (object.Ref, error) {
	mapping, err := c.mapper.RESTMappingWithContext(ctx, key.GroupKind(), version...)
	if err != nil {
		return object.Ref{}, fmt.Errorf("cannot look up the kind %q: %w", key.Kind, err)
	}
	if mapping.Scope.Name() != meta.RESTScopeNameNamespace {
		key.Namespace = ""
	}
	resource := object.Resource{Group: key.Group, Version: mapping.Resource.Version, Kind: key.Kind, Plural: mapping.Resource.Resource}
	return object.Ref{Resource: resource, Namespace: key.Namespace, Name: key.Name}, nil
}

// Metadata reads and patches the metadata of the objects that have a ref's resource and namespace.
func (c *Client) Metadata(ref object.Ref) metadata.ResourceInterface {
	return c.metadata.Resource(schema.GroupVersionResource{Group: ref.Group, Version: ref.Version, Resource: ref.Plural}).Namespace(ref.Namespace)
}

// Template returns the kind and the metadata of an object on the hub.
func (c *Client) Template(ctx context.Context, ref object.Ref) (*metav1.PartialObjectMetadata, error) {
	template, err := c.Metadata(ref).Get(ctx, ref.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, NoSuch(ref.Key())
	} else if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", ref.Key(), err)
	}
	template.SetGroupVersionKind(ref.GroupVersionKind())
	return template, nil
}

// usualName is that of a source's binding, summary and rollout. One that was taken, or is too long, ends in a digest instead.
func usualName(kind, name string) string {
	return strings.ToLower(strings.ReplaceAll(name, ":", ".") + "-" + kind)
}
