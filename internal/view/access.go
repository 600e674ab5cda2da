package view

import (
	"context"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/filters"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/endpoints/request"

	"atoll.dev/atoll/internal/proxy"
)

// access is a caller's rights on clusters/proxy. The API server has checked those on the resource.
type access struct {
	ctx    context.Context
	authz  authorizer.Authorizer
	caller user.Info
	info   *request.RequestInfo
	// verb is the one that the request needs on a cluster.
	verb string
	// mayAct tests a cluster for that verb, and mayRead for get.
	mayAct, mayRead func(cluster string) bool
	// seen holds the verdicts so far, so that a request goes by one set of rights.
	seen map[string]bool
}

func newAccess(r *http.Request, authz authorizer.Authorizer, info *request.RequestInfo) *access {
	caller, _ := request.UserFrom(r.Context())
	a := &access{ctx: r.Context(), authz: authz, caller: caller, info: info, verb: proxy.Verb(r, info.Subresource), seen: map[string]bool{}}
	a.mayAct, a.mayRead = a.reach(a.verb), a.reach("get")
	return a
}

func (a *access) reach(verb string) func(cluster string) bool {
	return proxy.Reach(a.ctx, a.authz, a.caller, verb)
}

// sees reports whether a cluster exists for the caller. For a write, one that it can only read does
// too, so that a name in two clusters is never taken for the one that happens to be writable.
func (a *access) sees(cluster string) bool {
	verdict, ok := a.seen[cluster]
	if !ok {
		verdict = a.mayAct(cluster) || a.verb != "get" && a.mayRead(cluster)
		a.seen[cluster] = verdict
	}
	return verdict
}

// admit turns away a caller that reaches no member, unless it could reach the named one, or any, if it were there.
func (a *access) admit(cluster string, reached int) error {
	if reached > 0 {
		return nil
	}
	return a.require(cluster)
}

// require checks the request's verb on a cluster or, given no name, on all.
func (a *access) require(cluster string) error {
	if a.mayAct(cluster) {
		return nil
	}
	which := "any cluster"
	if cluster != "" {
		which = "cluster " + cluster
	}
	return proxy.Failure(http.StatusForbidden, metav1.StatusReasonForbidden,
		"user %q cannot reach %s this way; it needs the verb %s on clusters/proxy in the API group cluster.karmada.io", a.caller.GetName(), which, a.verb)
}

// requireOnHub checks a verb on the request's resource in the hub's RBAC.
func (a *access) requireOnHub(verb string) error {
	asked := *a.info
	asked.Verb = verb
	attributes, err := filters.GetAuthorizerAttributes(request.WithRequestInfo(a.ctx, &asked))
	if err != nil {
		return err
	}
	if decision, _, _ := a.authz.Authorize(a.ctx, attributes); decision != authorizer.DecisionAllow {
		return responsewriters.ForbiddenStatusError(attributes, "")
	}
	return nil
}

// recheck returns the error that ends a watch whose caller's rights have changed.
func (a *access) recheck() error {
	if err := a.requireOnHub(a.info.Verb); err != nil {
		return err
	}
	a.mayAct = a.reach(a.verb)
	for cluster, verdict := range a.seen {
		if a.mayAct(cluster) != verdict {
			return apierrors.NewResourceExpired("the clusters that you may see have changed; list again")
		}
	}
	return nil
}
