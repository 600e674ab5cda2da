package member

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"atoll.dev/atoll/api/karmada/cluster"
)

// maxListed bounds the bytes of a member's APIs in its Cluster, which must stay small enough to store.
// It is room for about 10,000 kinds.
const maxListed = 768 << 10

// APIs is the immutable set of kinds that a member serves.
type APIs struct {
	// list is sorted by group and version, and within those by resource.
	list    []cluster.APIEnablement
	plurals map[schema.GroupVersionKind]string
	// namespaced lacks the kinds that are known only from the stored Cluster, which has no scopes.
	namespaced map[schema.GroupVersionKind]bool
}

func newAPIs(list []cluster.APIEnablement) *APIs {
	a := &APIs{list: list, plurals: map[schema.GroupVersionKind]string{}}
	for _, api := range list {
		for _, r := range api.Resources {
			a.plurals[schema.FromAPIVersionAndKind(api.GroupVersion, r.Kind)] = r.Name
		}
	}
	return a
}

// Resource returns the plural name under which the member serves a kind, if it does.
func (a *APIs) Resource(gvk schema.GroupVersionKind) (plural string, ok bool) {
	plural, ok = a.plurals[gvk]
	return plural, ok
}

// Lookup is like Resource, and gives the kind's scope too. It finds nothing until the
// member has been discovered since the hub started, so its silence proves no absence.
func (a *APIs) Lookup(gvk schema.GroupVersionKind) (plural string, namespaced, ok bool) {
	if namespaced, ok = a.namespaced[gvk]; ok {
		plural = a.plurals[gvk]
	}
	return plural, namespaced, ok
}

// Enablements returns all that the member serves, sorted by group and version. Callers must not change it.
func (a *APIs) Enablements() []cluster.APIEnablement { return a.list }

func (a *APIs) equal(b *APIs) bool {
	return a == b || maps.Equal(a.plurals, b.plurals) && maps.Equal(a.namespaced, b.namespaced)
}

// discovered is what discovery said of each group and version: nil for one that it failed to list.
type discovered map[schema.GroupVersion]*metav1.APIResourceList

// update returns the APIs that were found, together with what a knows of the groups that failed,
// and names those. It leaves out, as failed, the groups that there is no room for.
func (a *APIs) update(found discovered) (next *APIs, failed []string) {
	known := make(map[string][]cluster.APIResource, len(a.list))
	for _, api := range a.list {
		known[api.GroupVersion] = api.Resources
	}
	var list []cluster.APIEnablement
	size := 0
	for _, gv := range slices.SortedFunc(maps.Keys(found), compareGroupVersions) {
		if !isName(gv.Version) || (gv.Group != "" && !isName(gv.Group)) {
			continue
		}
		api := cluster.APIEnablement{GroupVersion: gv.String(), Resources: known[gv.String()]}
		if found[gv] != nil {
			api.Resources = resources(found[gv])
		}
		fits := size+encodedSize(api) <= maxListed
		if found[gv] == nil || !fits {
			failed = append(failed, api.GroupVersion)
		}
		if fits && len(api.Resources) > 0 {
			list, size = append(list, api), size+encodedSize(api)
		}
	}
	next = newAPIs(list)
	if next.learnScopes(found, a); next.equal(a) {
		return a, failed
	}
	return next, failed
}

// learnScopes takes each kind's scope from what was found or, if its group failed, from before.
func (a *APIs) learnScopes(found discovered, before *APIs) {
	a.namespaced = make(map[schema.GroupVersionKind]bool, len(a.plurals))
	for gvk, namespaced := range before.namespaced {
		if a.plurals[gvk] != "" {
			a.namespaced[gvk] = namespaced
		}
	}
	for gv, list := range found {
		if list == nil {
			continue
		}
		for i := range list.APIResources {
			r := &list.APIResources[i]
			if plural, ok := a.Resource(gv.WithKind(r.Kind)); ok && plural == r.Name {
				a.namespaced[gv.WithKind(r.Kind)] = r.Namespaced
			}
		}
	}
}

func compareGroupVersions(a, b schema.GroupVersion) int {
	return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Version, b.Version))
}

// resources leaves out subresources, and names that could not be part of a URL's path.
func resources(list *metav1.APIResourceList) []cluster.APIResource {
	var out []cluster.APIResource
	for i := range list.APIResources {
		if r := &list.APIResources[i]; isName(r.Name) && isName(strings.ToLower(r.Kind)) {
			out = append(out, cluster.APIResource{Name: r.Name, Kind: r.Kind})
		}
	}
	slices.SortFunc(out, func(a, b cluster.APIResource) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
	return slices.Compact(out)
}

func isName(s string) bool { return len(validation.IsDNS1123Subdomain(s)) == 0 }

func encodedSize(api cluster.APIEnablement) int {
	size := len(`{"groupVersion":"","resources":[]},`) + len(api.GroupVersion)
	for _, r := range api.Resources {
		size += len(`{"name":"","kind":""},`) + len(r.Name) + len(r.Kind)
	}
	return size
}
