package view

import (
	"cmp"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"atoll.dev/atoll/internal/phrase"
	"atoll.dev/atoll/internal/proxy"
	"atoll.dev/atoll/internal/view/cache"
	"atoll.dev/atoll/internal/view/item"
)

func (r *reading) get() error {
	found, err := r.find(r.options.ResourceVersion == "")
	if err := cmp.Or(r.checkReached(r.options.ResourceVersion), err); err != nil {
		return err
	}
	shown, err := r.narrow(found)
	if err == nil {
		r.out.Object(shown, r.versionOf(found))
	}
	return err
}

func (c *call) key(cluster string) item.Key {
	return item.Key{Cluster: cluster, Namespace: c.namespace, Name: c.info.Name}
}

// find returns the one cached object that the request names.
func (c *call) find(mostRecent bool) (*item.Item, error) {
	var absent sets.Set[string]
	var gaps []cache.Gap
	if mostRecent {
		absent, gaps = c.kind.CatchUpOn(c.ctx, c.part(), c.info.Name)
	} else {
		gaps = c.kind.Await(c.ctx, c.part())
	}
	c.warnOf(gaps)
	var found []*item.Item
	for _, m := range c.members {
		if i := c.kind.Store.Get(c.key(m.Cluster.Name)); i != nil && (i.Registered || c.qualified()) && !absent.Has(i.Cluster) {
			found = append(found, i)
		}
	}
	// Nothing is known to be absent from clusters that have never been listed.
	if len(found) == 0 && len(gaps) > 0 && len(gaps) == len(c.members) && !slices.ContainsFunc(gaps, func(g cache.Gap) bool { return !g.Missing }) {
		return nil, apierrors.NewServiceUnavailable(gaps[0].String())
	}
	return c.only(found)
}

// only returns the one object that has the request's name, or says that there is none or which there are.
func (c *call) only(found []*item.Item) (*item.Item, error) {
	name := c.info.Name
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) == 0 && c.cluster != "":
		return nil, apierrors.NewNotFound(c.groupResource(), item.Qualify(name, c.cluster))
	case len(found) == 0:
		return nil, apierrors.NewNotFound(c.groupResource(), name)
	}
	var clusters []string
	for _, i := range found {
		clusters = append(clusters, i.Cluster)
	}
	return nil, proxy.Failure(http.StatusConflict, metav1.StatusReasonConflict,
		"%s %q is in the clusters %s; name one under /fleet, as in %s", c.groupResource(), name, phrase.List(clusters), item.Qualify(name, clusters[0]))
}
