package proxy

import (
	"context"
	"crypto/rand"
	"net/http"

	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/filters"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/endpoints/request"

	"atoll.dev/atoll/api/karmada/cluster"
)

// unlisted is a cluster's name that no rule can list.
var unlisted = rand.Text()

// Reach returns a test of whether the hub's RBAC gives a caller a verb on clusters/proxy for a cluster.
// RBAC only ever grants, so one question settles every cluster for a caller whose rule lists no names.
func Reach(ctx context.Context, authz authorizer.Authorizer, caller user.Info, verb string) func(cluster string) bool {
	allowed := func(name string) bool { return allows(ctx, authz, passage(caller, verb, name)) }
	if allowed(unlisted) {
		return func(string) bool { return true }
	}
	return allowed
}

// Verb returns the verb on clusters/proxy that r needs, given the subresource that it asks a member for.
func Verb(r *http.Request, subresource string) string {
	if opensStream(r, subresource) {
		return "create"
	}
	switch r.Method {
	case http.MethodGet, http.MethodHead, http.MethodOptions:
		return "get"
	case http.MethodPut:
		return "update"
	case http.MethodPatch:
		return "patch"
	case http.MethodDelete:
		return "delete"
	}
	return "create"
}

// opensStream tells the requests that can run commands, though a WebSocket opens with a GET.
func opensStream(r *http.Request, subresource string) bool {
	switch subresource {
	case "exec", "attach", "portforward":
		return true
	}
	return subresource == "proxy" && r.Header.Get("Upgrade") != ""
}

func passage(caller user.Info, verb, name string) authorizer.Attributes {
	return authorizer.AttributesRecord{
		User: caller, Verb: verb, ResourceRequest: true, Name: name,
		APIGroup: cluster.GroupVersion.Group, APIVersion: cluster.GroupVersion.Version, Resource: "clusters", Subresource: "proxy",
	}
}

// authorizeOnHub asks whether the caller could make a request, which is meant for a member, of the hub itself.
func authorizeOnHub(r *http.Request, authz authorizer.Authorizer, asked request.RequestInfo) error {
	if opensStream(r, asked.Subresource) {
		asked.Verb = "create"
	}
	attributes, err := filters.GetAuthorizerAttributes(request.WithRequestInfo(r.Context(), &asked))
	if err != nil {
		return err
	}
	return authorize(r.Context(), authz, attributes)
}

func allows(ctx context.Context, authz authorizer.Authorizer, attributes authorizer.Attributes) bool {
	decision, _, _ := authz.Authorize(ctx, attributes)
	return decision == authorizer.DecisionAllow
}

func authorize(ctx context.Context, authz authorizer.Authorizer, attributes authorizer.Attributes) error {
	if allows(ctx, authz, attributes) {
		return nil
	}
	// Members refuse in the same words, and the way out differs.
	return responsewriters.ForbiddenStatusError(attributes, "the hub's RBAC must allow this too")
}
