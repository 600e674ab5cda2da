package view

import (
	"context"
	"net/http"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/request"

	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/proxy"
	"atoll.dev/atoll/internal/view/cache"
	"atoll.dev/atoll/internal/view/item"
)

var (
	secrets    = schema.GroupResource{Resource: "secrets"}
	namespaces = schema.GroupResource{Resource: "namespaces"}
	// selfReviews ask who the caller is and what it may do. They store nothing, so the hub answers them.
	selfReviews = []schema.GroupResource{
		{Group: "authentication.k8s.io", Resource: "selfsubjectreviews"},
		{Group: "authorization.k8s.io", Resource: "selfsubjectaccessreviews"},
		{Group: "authorization.k8s.io", Resource: "selfsubjectrulesreviews"},
	}

	errNoSuchPath = proxy.Failure(http.StatusNotFound, metav1.StatusReasonNotFound, "the server could not find the requested resource")
)

// call is one request through a door. Its methods return an error only if they have written nothing.
type call struct {
	*View
	*entry
	ctx    context.Context
	w      http.ResponseWriter
	r      *http.Request
	hub    http.Handler
	info   *request.RequestInfo
	access *access

	// members are those that the caller may reach and the request can be about, in the order of their names.
	members  []*member.State
	resource item.Resource
	// namespace is empty for all, and for a resource that has none.
	namespace string
	// kind is nil if the resource is not cached.
	kind *cache.Kind
	// dryRun says that a write changes nothing.
	dryRun bool
}

func (v *View) newCall(w http.ResponseWriter, r *http.Request, e *entry, hub http.Handler) *call {
	info, _ := request.RequestInfoFrom(r.Context())
	c := &call{View: v, entry: e, ctx: r.Context(), w: w, r: r, hub: hub, info: info, access: newAccess(r, v.authorizer, info)}
	c.members = slices.DeleteFunc(v.cache.Members(), func(m *member.State) bool { return !c.reaches(m.Cluster.Name) })
	return c
}

func (c *call) qualified() bool { return c.door == fleet }

func (c *call) reaches(cluster string) bool {
	return (c.cluster == "" || c.cluster == cluster) && c.access.sees(cluster)
}

func (c *call) groupResource() schema.GroupResource {
	return schema.GroupResource{Group: c.info.APIGroup, Resource: c.info.Resource}
}

func (c *call) reads() bool {
	return c.info.Verb == "get" || c.info.Verb == "list" || c.info.Verb == "watch"
}

func (c *call) serve() error {
	switch {
	case !c.info.IsResourceRequest:
		return c.discover()
	case c.info.Verb == "create" && slices.Contains(selfReviews, c.groupResource()):
		c.hub.ServeHTTP(c.w, c.r)
		return nil
	}
	if err := c.checkVerb(); err != nil {
		return err
	}
	gvr := c.groupResource().WithVersion(c.info.APIVersion)
	resource, found, err := c.catalog.Resolve(c.ctx, gvr, c.members)
	if err != nil {
		return err
	}
	if c.resource = resource; found && (!c.qualified() || c.groupResource() == secrets) {
		c.kind = c.registries.kind(c.ctx, resource)
	}
	if c.door == searchProxy && c.kind == nil {
		return c.passToHub()
	}
	if err := c.access.admit(c.cluster, len(c.members)); err != nil {
		return err
	}
	if !found || !c.findNamespace() {
		return errNoSuchPath
	}
	return c.dispatch()
}

func (c *call) dispatch() error {
	if c.qualified() && c.groupResource() != secrets && (c.cluster == "" || !c.streams()) {
		var release func()
		c.kind, release = c.cache.Demand(c.resource)
		defer release()
	}
	if c.reads() && c.info.Subresource == "" {
		return c.read()
	}
	return c.forward()
}

func (c *call) checkVerb() error {
	switch verb := c.info.Verb; {
	case c.door == searchPath && (!c.reads() || c.info.Subresource != ""):
		return notAllowed("the search path only reads objects; use the search proxy or /fleet")
	case c.reads(), c.info.Name != "" && (verb == "update" || verb == "patch" || verb == "delete"), verb == "create" && c.info.Subresource != "":
		return nil
	}
	return notAllowed("the fleet view acts only on an object that exists, by its name; send this to the hub, or to one member with atoll kubeconfig")
}

// findNamespace reports whether the path has a namespace where its resource does.
// RBAC went by the path, so a Role must not open a resource that is in no namespace.
func (c *call) findNamespace() bool {
	if c.resource.Namespaced {
		c.namespace = c.info.Namespace
		return c.namespace != "" || len(c.info.Parts) == 1
	}
	return c.info.Namespace == "" || c.groupResource() == namespaces && c.info.Namespace == c.info.Name
}

// passToHub lets the search proxy read the hub's own objects of a kind that no registry names.
// A write would change a template, and with it every cluster, where one object of one member was meant.
func (c *call) passToHub() error {
	if !c.reads() {
		return notAllowed("no ResourceRegistry names %s, and the search proxy does not write to the hub; create one, or send this to the hub itself", c.groupResource())
	}
	if given := c.query.Get("resourceVersion"); given != "" && !isNumber(given) {
		if _, err := c.parsePoint(given); err != nil {
			return err
		}
		return errExpired
	}
	c.hub.ServeHTTP(c.w, c.r)
	return nil
}

func notAllowed(format string, args ...any) error {
	return proxy.Failure(http.StatusMethodNotAllowed, metav1.StatusReasonMethodNotAllowed, format, args...)
}
