package member

import (
	"maps"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/internal/object"
)

// Edited returns the state that the member would have, were its Cluster c.
func (s State) Edited(c *cluster.Cluster) *State {
	if s.Cluster, s.Taints = c, c.Spec.Taints; s.Probed {
		s.Taints = WithTaint(c.Spec.Taints, cluster.TaintNotReady, s.Conn == nil)
	}
	return &s
}

// Defining returns what the member would serve once it had a CustomResourceDefinition, which is a if that adds nothing.
func (a *APIs) Defining(definition object.Tree) *APIs {
	next := &APIs{list: a.list, plurals: map[schema.GroupVersionKind]string{}, namespaced: map[schema.GroupVersionKind]bool{}}
	maps.Copy(next.plurals, a.plurals)
	maps.Copy(next.namespaced, a.namespaced)
	spec := object.At[object.Tree](definition, "spec")
	for _, version := range object.Items(spec, "versions") {
		gvk := schema.GroupVersionKind{
			Group: object.At[string](spec, "group"), Version: object.At[string](version, "name"), Kind: object.At[string](spec, "names", "kind"),
		}
		if object.At[bool](version, "served") {
			next.plurals[gvk], next.namespaced[gvk] = object.At[string](spec, "names", "plural"), spec["scope"] == "Namespaced"
		}
	}
	if next.equal(a) {
		return a
	}
	return next
}
