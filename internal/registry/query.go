package registry

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/endpoints/request"
)

// Query is what a request selects of a kind that is served from memory.
type Query struct {
	// Namespace and Name are empty for any.
	Namespace, Name string
	labels          labels.Selector
	fields          fields.Selector
}

// QueryOf returns that of a list or a watch.
func QueryOf(ctx context.Context, options *internalversion.ListOptions) Query {
	q := Query{Namespace: request.NamespaceValue(ctx), labels: options.LabelSelector, fields: options.FieldSelector}
	if q.labels == nil {
		q.labels = labels.Everything()
	}
	if q.fields == nil {
		q.fields = fields.Everything()
	}
	q.Name, _ = q.fields.RequiresExactMatch("metadata.name")
	return q
}

// QueryByName returns that of a get.
func QueryByName(ctx context.Context, name string) Query {
	return QueryOf(ctx, &internalversion.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", name)})
}

// Matches reports whether an object is selected.
func (q Query) Matches(o metav1.Object) bool {
	return (q.Namespace == "" || q.Namespace == o.GetNamespace()) && q.labels.Matches(labels.Set(o.GetLabels())) &&
		(q.fields.Empty() || q.fields.Matches(fields.Set{"metadata.name": o.GetName(), "metadata.namespace": o.GetNamespace()}))
}

// FillList sorts objects by name, and makes them the items of an empty list.
func FillList[E any, P object[E]](list runtime.Object, objects []P, version uint64) (runtime.Object, error) {
	slices.SortFunc(objects, func(a, b P) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	items := make([]runtime.Object, len(objects))
	for i, o := range objects {
		items[i] = o
	}
	return list, errors.Join(meta.SetList(list, items), meta.NewAccessor().SetResourceVersion(list, strconv.FormatUint(version, 10)))
}
