package view

import (
	"context"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/fields"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/karmada/search"
	"atoll.dev/atoll/internal/proxy"
	"atoll.dev/atoll/internal/view/item"
)

// A door is a way into the view, named by the prefix of its paths.
type door string

var (
	fleet       = door(proxy.FleetPath)
	searchProxy = door("/apis/" + search.GroupVersion.String() + "/proxying/karmada/proxy")
	searchPath  = door("/apis/" + search.GroupVersion.String() + "/search/cache")
)

// qualifiedLabel finds a label that is required to be name@cluster, as kubectl describe does to find a Service's endpoints.
var qualifiedLabel = regexp.MustCompile(`([^!]=[-\w.]+)@([-a-z0-9.]+)`)

// entry is what Front took off a request.
type entry struct {
	door door
	// cluster is the one that the name in the path was qualified with, if any.
	cluster string
	// query still has the qualified names in its field selector.
	query url.Values
}

type entryKey struct{}

// Front makes a request to a door look like one to the hub, and marks it for Filter.
func (*View) Front(hub http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for _, d := range [...]door{fleet, searchProxy, searchPath} {
			if path, ok := strings.CutPrefix(r.URL.Path, string(d)); ok && (path == "" || path[0] == '/') {
				r = enter(r, d, "/"+strings.TrimPrefix(path, "/"))
				break
			}
		}
		hub.ServeHTTP(w, r)
	})
}

func enter(r *http.Request, d door, path string) *http.Request {
	e := &entry{door: d, query: r.URL.Query()}
	r = r.Clone(context.WithValue(r.Context(), entryKey{}, e))
	r.URL.Path, r.URL.RawPath = path, ""
	if d == fleet {
		if selector := e.query.Get("labelSelector"); qualifiedLabel.MatchString(selector) {
			e.query.Set("labelSelector", qualifiedLabel.ReplaceAllString(selector, "$1,"+atoll.ClusterLabel+"=$2"))
			r.URL.RawQuery = e.query.Encode()
		}
		e.cluster = unqualify(r)
	}
	return r
}

// unqualify gives the object that a request names its plain name, which is the one that RBAC rules list.
// It returns the cluster that it took off the path.
func unqualify(r *http.Request) string {
	info, err := proxy.Requests.NewRequestInfo(r)
	if err != nil {
		return "" // The API server refuses it.
	}
	name, cluster := item.Unqualify(info.Name)
	if cluster == "" {
		return ""
	}
	if len(info.Parts) < 2 || info.Parts[1] == "" {
		query := r.URL.Query()
		query.Set("fieldSelector", fields.OneTermEqualSelector("metadata.name", name).String())
		r.URL.RawQuery = query.Encode()
		return ""
	}
	path := strings.TrimRight(r.URL.Path, "/")
	segments := strings.Split(path, "/")
	segments[len(segments)-len(info.Parts)+1] = name
	r.URL.Path = strings.Join(segments, "/") + r.URL.Path[len(path):]
	return cluster
}
