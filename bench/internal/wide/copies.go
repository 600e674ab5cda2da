package wide

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/cache"

	"atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/bench/internal/fleet"
	"atoll.dev/atoll/bench/internal/pace"
)

// An index is an input's objects by where a server keeps them.
type index map[schema.GroupVersionResource]map[cache.ObjectName]*unstructured.Unstructured

// index needs the lone cluster to serve the input's kinds. It leaves out what is in a namespace that stays on the hub.
func (s *session) index(in input, namespace string) index {
	mapper := restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(s.lone.Typed.Discovery()))
	x := index{}
	for _, o := range in {
		kind := o.GroupVersionKind()
		mapping, err := mapper.RESTMapping(kind.GroupKind(), kind.Version)
		if s.must("look up a kind", err); err != nil {
			return nil
		}
		name := cache.MetaObjectToName(o)
		if mapping.Scope.Name() == meta.RESTScopeNameRoot {
			name.Namespace = ""
		} else if name.Namespace == "" {
			name.Namespace = namespace
		}
		if policy.ReservedNamespace(name.Namespace) {
			continue
		}
		if x[mapping.Resource] == nil {
			x[mapping.Resource] = map[cache.ObjectName]*unstructured.Unstructured{}
		}
		x[mapping.Resource][name] = o
	}
	return x
}

// A holding is the labels of those of an input's objects of one resource that a server has.
type holding map[cache.ObjectName]labels.Set

func (x index) holding(ctx context.Context, server *fleet.Server, resource schema.GroupVersionResource) (holding, error) {
	items, err := server.Collection(resource, "").Metadata(ctx)
	h := holding{}
	for i := range items {
		if name := cache.MetaObjectToName(&items[i]); x[resource][name] != nil {
			h[name] = items[i].Labels
		}
	}
	return h, err
}

// matches allows further labels, such as the hub's mark.
func (h holding) matches(want holding) error {
	for name := range h {
		if _, wanted := want[name]; !wanted {
			return fmt.Errorf("%s is left behind", name)
		}
	}
	for name, set := range want {
		if got, found := h[name]; !found {
			return fmt.Errorf("%s is missing", name)
		} else if !labels.SelectorFromValidatedSet(set).Matches(got) {
			return fmt.Errorf("%s has the labels %s, not %s", name, got, set)
		}
	}
	return nil
}

// likeLone checks that the members have those of the input's objects that the lone cluster has now, with the same labels.
// It costs the members little, since it does not ask again about a resource that was right.
func (s *session) likeLone(ctx context.Context, x index) check {
	var checks []check
	for resource := range x {
		want, err := x.holding(ctx, s.lone, resource)
		s.must("list "+resource.Resource, err)
		for _, member := range s.members {
			var right bool
			checks = append(checks, func(ctx context.Context) error {
				if right {
					return nil
				}
				got, err := x.holding(ctx, member, resource)
				if err == nil {
					err = got.matches(want)
				}
				if right = err == nil; !right {
					return fmt.Errorf("%s on %s: %w", resource.Resource, member.Name, err)
				}
				return nil
			})
		}
	}
	return func(ctx context.Context) error {
		for _, c := range checks {
			if err := c(ctx); err != nil {
				return err
			}
		}
		return nil
	}
}

// sameContent checks that each field that the input sets is on the members as it is on the hub.
func (s *session) sameContent(x index) check {
	return func(ctx context.Context) error {
		for resource, objects := range x {
			templates, err := s.hub.Dynamic.Resource(resource).List(ctx, metav1.ListOptions{})
			if err != nil {
				return err
			}
			written := slices.DeleteFunc(templates.Items, func(t unstructured.Unstructured) bool { return objects[cache.MetaObjectToName(&t)] == nil })
			err = pace.Each(ctx, s.members, func(ctx context.Context, member *fleet.Server) error {
				for _, template := range written {
					name := cache.MetaObjectToName(&template)
					sent, err := member.Dynamic.Resource(resource).Namespace(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
					if err != nil {
						return err
					}
					if path := difference(objects[name].Object, template.Object, sent.Object, ""); path != "" {
						return fmt.Errorf("%s %s on %s differs from the hub's at %s", resource.Resource, name, member.Name, path)
					}
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
		return nil
	}
}

// notSent is the parts of a template that stay on the hub, wholly or in part.
var notSent = []string{".metadata", ".status", ".spec.ttlSecondsAfterFinished"}

// difference returns a path that shape sets and at which a and b differ, or "". The values
// of shape do not count: servers normalize them, and a chart may draw them at random.
func difference(shape, a, b any, path string) string {
	if shape == nil || shape == "" || slices.Contains(notSent, path) {
		return ""
	}
	switch shape := shape.(type) {
	case map[string]any:
		a, _ := a.(map[string]any)
		b, _ := b.(map[string]any)
		for key, value := range shape {
			if found := difference(value, a[key], b[key], path+"."+key); found != "" {
				return found
			}
		}
	case []any:
		a, _ := a.([]any)
		b, _ := b.([]any)
		for i := range min(len(shape), len(a)) {
			if i >= len(b) {
				return path
			}
			if found := difference(shape[i], a[i], b[i], fmt.Sprintf("%s[%d]", path, i)); found != "" {
				return found
			}
		}
	default:
		if !reflect.DeepEqual(a, b) {
			return path
		}
	}
	return ""
}
