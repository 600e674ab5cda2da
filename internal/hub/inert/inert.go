// Package inert keeps templates from acting on the hub that stores them. They are meant for other clusters,
// so they neither configure its API server nor take addresses, ports or grace periods from it.
package inert

import (
	"net/http"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/request"

	"atoll.dev/atoll/api/atoll"
)

// configuresServer reports whether objects of a resource change how an API server behaves.
func configuresServer(resource schema.GroupResource) bool {
	return resource.Group == "admissionregistration.k8s.io" || resource.Group == "flowcontrol.apiserver.k8s.io" || configuringResources.Has(resource)
}

var configuringResources = sets.New(
	schema.GroupResource{Group: "apiregistration.k8s.io", Resource: "apiservices"},
	schema.GroupResource{Resource: "resourcequotas"}, schema.GroupResource{Resource: "limitranges"},
)

// HideTemplates keeps templates from configuring the hub. The API server learns its configuration
// by listing and watching its own API, so it is enough to show it only the marked objects.
func HideTemplates(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if readsOwnConfiguration(r) {
			r = r.Clone(r.Context())
			query := r.URL.Query()
			selector := atoll.OnHubLabel
			if given := query.Get("labelSelector"); given != "" {
				selector += "," + given
			}
			query.Set("labelSelector", selector)
			r.URL.RawQuery = query.Encode()
		}
		next.ServeHTTP(w, r)
	})
}

func readsOwnConfiguration(r *http.Request) bool {
	caller, ok := request.UserFrom(r.Context())
	if !ok || caller.GetName() != user.APIServerUser {
		return false
	}
	info, ok := request.RequestInfoFrom(r.Context())
	return ok && (info.Verb == "list" || info.Verb == "watch") &&
		configuresServer(schema.GroupResource{Group: info.APIGroup, Resource: info.Resource})
}
