package sim

import (
	"encoding/json"
	"io"
	"net/http"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// A call is one request for a resource.
type call struct {
	*http.Request
	member *Member
	// resource is as in "apps/deployments".
	resource string
	name     types.NamespacedName
}

func (f *Fleet) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/readyz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("/version", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"major":"1","minor":"34","gitVersion":"v1.34.0+simulated"}`)
	})
	mux.HandleFunc("/api", f.serveDiscovery)
	mux.HandleFunc("/apis", f.serveDiscovery)
	for _, root := range []string{"/api/{version}", "/apis/{group}/{version}"} {
		for _, path := range []string{"/{plural}", "/{plural}/{name}", "/namespaces/{namespace}/{plural}", "/namespaces/{namespace}/{plural}/{name}"} {
			mux.HandleFunc(root+path, f.serveResource)
		}
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Context().Value(memberKey{}).(*Member).frozen.Load() {
			<-r.Context().Done()
			return
		}
		w.Header().Set("Content-Type", "application/json")
		mux.ServeHTTP(w, r)
	})
}

func (f *Fleet) serveResource(w http.ResponseWriter, r *http.Request) {
	c := call{
		Request: r, member: r.Context().Value(memberKey{}).(*Member), resource: r.PathValue("group") + "/" + r.PathValue("plural"),
		name: types.NamespacedName{Namespace: r.PathValue("namespace"), Name: r.PathValue("name")},
	}
	var err *apierrors.StatusError
	switch {
	case f.discovery.Load().kinds[c.resource] == "":
		err = c.notFound()
	case r.Method == http.MethodGet && c.name.Name == "":
		err = c.collection(w)
	default:
		err = c.single(w)
	}
	if err != nil {
		w.WriteHeader(int(err.ErrStatus.Code))
		_ = json.NewEncoder(w).Encode(statusOf(err))
	}
}

func statusOf(err *apierrors.StatusError) metav1.Status {
	err.ErrStatus.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	return err.ErrStatus
}

func (c call) groupResource() schema.GroupResource {
	return schema.GroupResource{Group: c.PathValue("group"), Resource: c.PathValue("plural")}
}

func (c call) notFound() *apierrors.StatusError {
	return apierrors.NewNotFound(c.groupResource(), c.name.Name)
}

func (c call) single(w http.ResponseWriter) *apierrors.StatusError {
	body, err := io.ReadAll(c.Body)
	if err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	fleet := c.member.fleet
	if c.Method != http.MethodGet {
		fleet.writes.Add(1)
	}
	result, refusal := c.act(body)
	if refusal != nil {
		return refusal
	}
	if see := fleet.observer.Load(); see != nil && c.Method != http.MethodGet {
		(*see)(Write{Member: c.member, Verb: c.Method, Resource: c.resource, Name: result.name.Name})
	}
	_, _ = w.Write(result.appendJSON(nil))
	return nil
}

func (c call) act(body []byte) (*item, *apierrors.StatusError) {
	m := c.member
	m.mu.Lock()
	defer m.mu.Unlock()
	r := m.resource(c.resource)
	stored := r.items[c.name]
	switch {
	case c.Method == http.MethodPost:
	case stored == nil:
		return nil, c.notFound()
	case c.Method == http.MethodGet:
		return stored, nil
	case c.Method == http.MethodDelete:
		m.remove(r, *stored)
		return stored, nil
	default:
		patch, err := jsonpatch.DecodePatch(body)
		if err == nil {
			body, err = patch.Apply(stored.appendJSON(nil))
		}
		if err != nil {
			return nil, apierrors.NewConflict(c.groupResource(), c.name.Name, err)
		}
	}
	s, err := m.fleet.shapeOf(c.name.Namespace, body)
	switch {
	case err != nil:
		return nil, apierrors.NewBadRequest(err.Error())
	case c.Method == http.MethodPost && r.items[s.name] != nil:
		return nil, apierrors.NewAlreadyExists(c.groupResource(), s.name.Name)
	}
	return m.put(r, s), nil
}
