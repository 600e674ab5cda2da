// Package insight answers why an object is where it is, and what a change would do.
//
// It decides nothing itself. The engine gives the reasons and runs the change in a fork, and the hub's
// API server admits the change in dry runs. What is left is to group the answers, mask Secrets and
// keep from each caller what it may not read.
package insight

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/transport"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
)

// Hub is what answers are drawn from. All of it is required.
type Hub struct {
	Engine *engine.Engine
	// Client may read everything, and impersonate anyone.
	Client     mirror.Client
	Authorizer authorizer.Authorizer
	Convert    mirror.Converter
}

// caller is one request's user, with what has been found out about its rights.
type caller struct {
	*Hub
	user user.Info
	// allowed is by resource and namespace, and by name too where the whole is not.
	allowed map[right]bool
}

type right struct {
	verb            string
	resource        schema.GroupResource
	namespace, name string
}

func (h *Hub) callerOf(ctx context.Context) *caller {
	// The API server has authenticated the request.
	who, _ := request.UserFrom(ctx)
	return &caller{Hub: h, user: who, allowed: map[right]bool{}}
}

func (c *caller) impersonation() transport.ImpersonationConfig {
	return transport.ImpersonationConfig{UserName: c.user.GetName(), UID: c.user.GetUID(), Groups: c.user.GetGroups(), Extra: c.user.GetExtra()}
}

// reads reports whether the caller may get each of some objects. The zero Ref is no object.
func (c *caller) reads(ctx context.Context, refs ...object.Ref) bool {
	for _, ref := range refs {
		resource := schema.GroupResource{Group: ref.Group, Resource: ref.Plural}
		if ref != (object.Ref{}) && !c.may(ctx, right{"get", resource, ref.Namespace, ""}) && !c.may(ctx, right{"get", resource, ref.Namespace, ref.Name}) {
			return false
		}
	}
	return true
}

func (c *caller) may(ctx context.Context, r right) bool {
	allowed, known := c.allowed[r]
	if !known {
		allowed = c.authorized(ctx, r)
		c.allowed[r] = allowed
	}
	return allowed
}

// authorized is safe for concurrent use. In doubt, the answer is no.
func (c *caller) authorized(ctx context.Context, r right) bool {
	if r.resource == (schema.GroupResource{Resource: "namespaces"}) {
		// As in a request's path, a Namespace is in itself.
		r.namespace = r.name
	}
	decision, _, _ := c.Authorizer.Authorize(ctx, authorizer.AttributesRecord{
		User: c.user, ResourceRequest: true, Verb: r.verb, APIGroup: r.resource.Group, Resource: r.resource.Resource, Namespace: r.namespace, Name: r.name,
	})
	return decision == authorizer.DecisionAllow
}

func refTo(key object.Key) v1alpha1.ObjectRef {
	return v1alpha1.ObjectRef(key)
}
