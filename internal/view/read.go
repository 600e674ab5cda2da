package view

import (
	"fmt"
	"net/url"
	"slices"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion/scheme"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/warning"

	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/view/cache"
	"atoll.dev/atoll/internal/view/item"
	"atoll.dev/atoll/internal/view/store"
	"atoll.dev/atoll/internal/view/table"
	"atoll.dev/atoll/internal/view/wire"
)

// mostWarnings keeps a response's headers small when much of a large fleet is down.
const mostWarnings = 20

// reading is a get, a list or a watch.
type reading struct {
	*call
	options internalversion.ListOptions
	picks   store.Query
	out     *wire.Encoder
}

func (c *call) read() error {
	r := &reading{call: c}
	if err := r.prepare(); err != nil {
		return err
	}
	c.members = slices.DeleteFunc(c.members, func(m *member.State) bool { return !r.picks.Admits(m.Cluster.Name) })
	switch {
	case c.qualified() && c.groupResource() == secrets && (c.kind == nil || !c.kind.Follows(c.part())):
		return r.live()
	case c.kind == nil:
		warning.AddWarning(c.ctx, "", fmt.Sprintf("no ResourceRegistry names %s", c.groupResource()))
		r.out.List(metav1.ListMeta{}, slices.Values([]*item.Item(nil)))
		return nil
	case c.qualified() && c.groupResource() == secrets && c.info.Verb != "get":
		warning.AddWarning(c.ctx, "", "only the Secrets that a ResourceRegistry selects are shown")
	}
	if c.info.Verb == "get" && c.door != searchPath {
		return r.get()
	}
	if r.options.ResourceVersion == "" && r.options.Continue == "" {
		c.warnOf(c.kind.CatchUp(c.ctx, c.part()))
	} else {
		c.warnOf(c.kind.Await(c.ctx, c.part()))
	}
	if c.info.Verb == "watch" {
		return r.watch()
	}
	return r.list()
}

func (r *reading) prepare() (err error) {
	if err := r.parseOptions(); err != nil {
		return err
	}
	members := slices.Clone(r.members)
	definition := sync.OnceValue(func() *apiextensionsv1.CustomResourceDefinitionVersion {
		return r.catalog.Definition(r.ctx, r.resource, members)
	})
	selector, err := item.NewKind(r.resource).Select(item.Selection{
		Labels: r.options.LabelSelector, Fields: r.options.FieldSelector, Qualified: r.qualified(),
		Declared: func(field string) bool {
			return definition() != nil && slices.Contains(definition().SelectableFields, apiextensionsv1.SelectableField{JSONPath: "." + field})
		},
	})
	if err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	// RBAC may have allowed the request for this name alone.
	if selector.Namespace = r.namespace; r.info.Name != "" {
		selector.Name = r.info.Name
	}
	r.picks = store.Query{Selector: selector, Registered: !r.qualified(), Clusters: func(cluster string) bool {
		return r.reaches(cluster) && selector.Admits(cluster)
	}}
	r.out, err = wire.Negotiate(r.w, r.r, wire.Options{Resource: r.resource, Qualified: r.qualified(), Table: func() wire.Table {
		return table.For(r.resource.GroupVersionKind(), definition())
	}})
	return err
}

func (r *reading) parseOptions() error {
	query := r.query
	if r.info.Verb == "get" {
		query = url.Values{"resourceVersion": query["resourceVersion"]}
	}
	o := &r.options
	if err := scheme.ParameterCodec.DecodeParameters(query, metav1.SchemeGroupVersion, o); err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	if o.Watch = r.info.Verb == "watch"; o.LabelSelector == nil {
		o.LabelSelector = labels.Everything()
	}
	if o.FieldSelector == nil {
		o.FieldSelector = fields.Everything()
	}
	if o.ShardSelector != "" {
		return apierrors.NewBadRequest("the fleet view does not implement shardSelector; leave it out")
	}
	internalversion.SetListOptionsDefaults(o, true)
	if errs := validation.ValidateListOptions(o, true); len(errs) > 0 {
		return apierrors.NewInvalid(schema.GroupKind{Group: metav1.GroupName, Kind: "ListOptions"}, "", errs)
	}
	return nil
}

func (c *call) part() cache.Part {
	part := cache.Part{Clusters: make([]string, len(c.members)), Namespace: c.namespace, Registered: !c.qualified()}
	for i, m := range c.members {
		part.Clusters[i] = m.Cluster.Name
	}
	return part
}

func (c *call) warnOf(gaps []cache.Gap) {
	for _, gap := range gaps[:min(len(gaps), mostWarnings)] {
		warning.AddWarning(c.ctx, "", gap.String())
	}
	if len(gaps) > mostWarnings {
		warning.AddWarning(c.ctx, "", fmt.Sprintf("%d more clusters are stale or missing", len(gaps)-mostWarnings))
	}
}
