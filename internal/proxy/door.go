package proxy

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/request"

	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/turns"
)

// All stands in the proxy's path for every cluster that the caller may reach.
const All = "*"

var (
	clustersPath = "/apis/" + cluster.GroupVersion.String() + "/clusters/"
	// Requests reads what a request asks for, as an API server does.
	Requests = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}
)

// Path returns where on a hub the API of the named cluster is.
func Path(name string) string { return clustersPath + name + "/proxy" }

// splitPath undoes Path, and returns what follows.
func splitPath(path string) (name, rest string, ok bool) {
	rest, ok = strings.CutPrefix(path, clustersPath)
	if !ok {
		return "", "", false
	}
	name, rest, _ = strings.Cut(rest, "/")
	subresource, rest, _ := strings.Cut(rest, "/")
	return name, "/" + rest, subresource == "proxy"
}

// Door serves the subresource clusters/proxy. It asks callers to come back until it is opened.
type Door struct {
	Members *member.Table

	lists turns.Counter
	authz atomic.Pointer[authorizer.Authorizer]
}

// Open lets in the callers that authz allows. Call it once Members has every member.
func (d *Door) Open(authz authorizer.Authorizer) { d.authz.Store(&authz) }

// find returns the members that a name stands for, in the order of their names.
func (d *Door) find(name string) ([]*member.State, authorizer.Authorizer, error) {
	authz := d.authz.Load()
	switch state := d.Members.Get(name); {
	case authz == nil:
		return nil, nil, ErrStarting
	case name == All:
		return d.Members.All(), *authz, nil
	case state == nil:
		return nil, nil, apierrors.NewNotFound(cluster.GroupVersion.WithResource("clusters").GroupResource(), name)
	default:
		return []*member.State{state}, *authz, nil
	}
}

// Filter takes the proxy's requests, which must have been authenticated, and leaves the rest to the hub.
func (d *Door) Filter(hub http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, path, ok := splitPath(r.URL.Path)
		if !ok {
			hub.ServeHTTP(w, r)
		} else if err := d.serve(w, r, name, path, hub); err != nil {
			Fail(w, err)
		}
	})
}

// serve returns an error only if it has written nothing.
func (d *Door) serve(w http.ResponseWriter, r *http.Request, name, path string, hub http.Handler) error {
	members, authz, err := d.find(name)
	if err != nil {
		return err
	}
	r, asked, err := unwrap(r, path)
	if err != nil {
		return err
	}
	caller, _ := request.UserFrom(r.Context())
	verb := Verb(r, asked.Subresource)
	if err := cmp.Or(authorize(r.Context(), authz, passage(caller, verb, name)), authorizeOnHub(r, authz, *asked)); err != nil {
		return err
	}
	switch {
	case name != All:
		Forward(w, r, members[0], path, nil)
	case asked.IsResourceRequest:
		reaches := Reach(r.Context(), authz, caller, verb)
		return d.serveAll(w, r, asked, slices.DeleteFunc(members, func(m *member.State) bool { return !reaches(m.Cluster.Name) }))
	default:
		// No one member's discovery or version stands for all.
		hub.ServeHTTP(w, r)
	}
	return nil
}

// unwrap returns r as it would be had it been sent to path, and what it then asks for.
func unwrap(r *http.Request, path string) (*http.Request, *request.RequestInfo, error) {
	if err := checkPath(path); err != nil {
		return nil, nil, err
	}
	r = r.Clone(r.Context())
	r.URL.Path, r.URL.RawPath = path, ""
	asked, err := Requests.NewRequestInfo(r)
	if err != nil {
		return nil, nil, apierrors.NewBadRequest(err.Error())
	}
	return r.WithContext(request.WithRequestInfo(r.Context(), asked)), asked, nil
}
