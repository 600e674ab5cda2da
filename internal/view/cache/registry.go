package cache

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"atoll.dev/atoll/api/karmada/search"
	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/phrase"
	"atoll.dev/atoll/internal/schedule"
)

// registry is what one ResourceRegistry selects.
type registry struct {
	clusters *schedule.Affinity
	// kinds have their namespaces, among which "" stands for all.
	kinds map[schema.GroupVersionKind][]string
}

func newRegistry(spec *search.RegistrySpec) *registry {
	r := &registry{clusters: schedule.Compile(&spec.TargetCluster), kinds: map[schema.GroupVersionKind][]string{}}
	for _, s := range spec.ResourceSelectors {
		gvk := schema.FromAPIVersionAndKind(s.APIVersion, s.Kind)
		r.kinds[gvk] = append(r.kinds[gvk], s.Namespace)
	}
	return r
}

func (r *registry) targets(state *member.State) bool {
	c := state.Cluster
	return r.clusters.Matches(&schedule.Cluster{Name: c.Name, Labels: c.Labels, Provider: c.Spec.Provider, Region: c.Spec.Region, Zones: c.Spec.Zones})
}

// SetRegistry records what a ResourceRegistry selects, or with nil that it has gone.
func (c *Cache) SetRegistry(name string, spec *search.RegistrySpec) {
	c.mu.Lock()
	defer c.mu.Unlock()
	affected := sets.Set[schema.GroupVersionKind]{}
	if old := c.registries[name]; old != nil {
		delete(c.registries, name)
		for gvk := range old.kinds {
			affected.Insert(gvk)
			if c.named[gvk] = slices.DeleteFunc(c.named[gvk], func(r *registry) bool { return r == old }); len(c.named[gvk]) == 0 {
				delete(c.named, gvk)
			}
		}
	}
	if spec != nil {
		r := newRegistry(spec)
		c.registries[name] = r
		for gvk := range r.kinds {
			affected.Insert(gvk)
			c.named[gvk] = append(c.named[gvk], r)
		}
	}
	for resource, k := range c.kinds {
		if affected.Has(resource.GroupVersionKind()) {
			c.settle(k)
		}
	}
	for gvk := range affected {
		for _, state := range c.members {
			c.discover(gvk, state)
		}
	}
}

// Condition says whether all that a registry selects is cached and current.
func (c *Cache) Condition(name string) metav1.Condition {
	condition := metav1.Condition{Type: "Ready", Status: metav1.ConditionFalse}
	clusters, kinds, unserved := c.reach(name)
	var gaps []Gap
	for _, k := range kinds {
		gaps = append(gaps, k.gaps(Part{Clusters: clusters, Registered: true})...)
	}
	switch {
	case len(clusters) == 0:
		condition.Reason, condition.Message = "NoCluster", "spec.targetCluster selects no cluster"
	case len(gaps) > 0:
		affected := sets.New[string]()
		for _, gap := range gaps {
			affected.Insert(gap.Cluster)
		}
		condition.Reason, condition.Message = "NotCurrent", "the cache of "+phrase.List(sets.List(affected))+" is not current; "+gaps[0].String()
	case len(unserved) > 0:
		condition.Reason, condition.Message = "NotServed", "no selected cluster serves "+phrase.List(unserved)+"; check the apiVersion and kind"
	default:
		condition.Status, condition.Reason, condition.Message = metav1.ConditionTrue, "Cached", "all that is selected is cached"
	}
	return condition
}

// reach returns, in a steady order, a registry's clusters, its kinds that they serve, and the names of those that they do not.
func (c *Cache) reach(name string) (clusters []string, kinds []*Kind, unserved []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r := c.registries[name]
	if r == nil {
		return nil, nil, nil
	}
	for _, state := range c.members {
		if r.targets(state) {
			clusters = append(clusters, state.Cluster.Name)
		}
	}
	served := sets.New[schema.GroupVersionKind]()
	for resource, k := range c.kinds {
		if gvk := resource.GroupVersionKind(); r.kinds[gvk] != nil && slices.ContainsFunc(clusters, func(cluster string) bool { return k.sources[cluster] != nil }) {
			kinds = append(kinds, k)
			served.Insert(gvk)
		}
	}
	for gvk := range r.kinds {
		if !served.Has(gvk) {
			unserved = append(unserved, gvk.GroupVersion().String()+" "+gvk.Kind)
		}
	}
	slices.SortFunc(kinds, func(a, b *Kind) int {
		return cmp.Or(cmp.Compare(a.Store.Kind.Plural, b.Store.Kind.Plural), cmp.Compare(a.Store.Kind.APIVersion(), b.Store.Kind.APIVersion()))
	})
	slices.Sort(unserved)
	return clusters, kinds, unserved
}
