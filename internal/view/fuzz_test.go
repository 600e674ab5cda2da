package view

import (
	"net/http"
	"net/url"
	"testing"

	"atoll.dev/atoll/internal/proxy"
	"atoll.dev/atoll/internal/view/item"
)

// FuzzQualifiedPath checks that taking the cluster off a name changes nothing else that RBAC goes by.
func FuzzQualifiedPath(f *testing.F) {
	f.Add("/api/v1/namespaces/shop/pods/web@corp@a/log/", "labelSelector=app%3Dcart@a")
	f.Add("/apis/apps/v1/watch/deployments/cart@a", "")
	f.Add("/api/v1/nodes", "fieldSelector=metadata.name%3Dn1@b&watch=1")
	f.Add("/api/v1/pods//log", "fieldSelector=metadata.name%3Dweb@a")
	f.Fuzz(func(t *testing.T, path, query string) {
		r := &http.Request{Method: http.MethodGet, URL: &url.URL{Path: "/" + path, RawQuery: query}}
		before, err := proxy.Requests.NewRequestInfo(r)
		r = enter(r, fleet, r.URL.Path)
		after, errAfter := proxy.Requests.NewRequestInfo(r)
		if err != nil || errAfter != nil || before.Resource == "namespaces" {
			return
		}
		if name, _ := item.Unqualify(before.Name); after.Name != name || after.Verb != before.Verb || after.APIGroup != before.APIGroup ||
			after.Namespace != before.Namespace || after.Resource != before.Resource || after.Subresource != before.Subresource {
			t.Fatalf("%+v became %+v", before, after)
		}
	})
}
