package member

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"path"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/campaign/internal/history"
)

// groups has the API path of each resource whose objects are tracked.
var groups = map[string]string{
	history.Deployment: "/apis/apps/v1",
	history.ConfigMap:  "/api/v1",
	history.Namespace:  "/api/v1",
	history.Receipt:    "/apis/work.open-cluster-management.io/v1",
}

func collection(key history.Key) string {
	if key.Namespace == "" {
		return path.Join(groups[key.Resource], key.Resource)
	}
	return path.Join(groups[key.Resource], "namespaces", key.Namespace, key.Resource)
}

func locate(key history.Key) string { return path.Join(collection(key), key.Name) }

// parse reads any tracked object as if it were a Deployment with data. What it lacks stays zero.
func (m *Member) parse(resource string, body []byte) (history.Place, history.Object) {
	var d struct {
		appsv1.Deployment
		Data map[string]string `json:"data"`
	}
	_ = json.Unmarshal(body, &d) // What is no object comes out as an absent one.
	o := history.Object{
		UID: string(d.UID), Version: d.ResourceVersion, Generation: d.Generation, Marked: d.Labels[atoll.HubLabel] != "",
		Content: d.Data["value"], Replicas: ptr.Deref(d.Spec.Replicas, 0), Ready: d.Status.ReadyReplicas,
	}
	for _, container := range d.Spec.Template.Spec.Containers {
		o.Content = cmp.Or(o.Content, container.Image)
		for _, source := range container.EnvFrom {
			o.Needs = source.ConfigMapRef.Name
		}
	}
	return history.PlaceOf(m.Name, resource, d.Namespace, d.Name), o
}

// List adds the member's objects to a survey, as the server itself has them.
func (m *Member) List(into map[history.Place]history.Object) error {
	for resource := range groups {
		answer := m.call(http.MethodGet, collection(history.Key{Resource: resource}), nil)
		if resource == history.Receipt && answer.code == http.StatusNotFound {
			// The member has never had a work.
			continue
		}
		var list struct {
			Items []json.RawMessage `json:"items"`
		}
		if err := cmp.Or(answer.err(), json.Unmarshal(answer.body, &list)); err != nil {
			return fmt.Errorf("list the %s of %s: %w", resource, m.Name, err)
		}
		for _, item := range list.Items {
			at, o := m.parse(resource, item)
			known := m.recorder.Object(at)
			o.Planted = known.Planted && known.UID == o.UID
			into[at] = o
		}
	}
	return nil
}
