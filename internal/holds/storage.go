// Package holds serves the removal guard's holds, and takes their approvals.
package holds

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/klog/v2"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/phrase"
	"atoll.dev/atoll/internal/registry"
)

const (
	mostCauses  = 20
	mostSources = 1000
)

var resource = v1alpha1.GroupVersion.WithResource("holds").GroupResource()

// Resources returns the storage of Holds. running returns the engine, or an API error while there is none.
func Resources(running func() (*engine.Engine, error)) registry.Resources {
	return registry.Resources{v1alpha1.GroupVersion: {
		"holds": &storage{running: running, Table: registry.Table[*v1alpha1.Hold]{
			{Name: "Objects", Value: func(h *v1alpha1.Hold) string { return strconv.Itoa(int(h.Objects)) }},
			{Name: "Clusters", Value: func(h *v1alpha1.Hold) string { return phrase.List(h.Clusters) }},
			{Name: "Cause", Value: (*v1alpha1.Hold).Cause},
		}},
		"holds/approval": approval{running},
	}}
}

type storage struct {
	registry.Table[*v1alpha1.Hold]
	running func() (*engine.Engine, error)
}

func (*storage) New() runtime.Object     { return &v1alpha1.Hold{} }
func (*storage) NewList() runtime.Object { return &v1alpha1.HoldList{} }
func (*storage) Destroy()                {}
func (*storage) NamespaceScoped() bool   { return false }
func (*storage) GetSingularName() string { return "hold" }

func (s *storage) Get(_ context.Context, name string, _ *metav1.GetOptions) (runtime.Object, error) {
	e, err := s.running()
	if err != nil {
		return nil, err
	}
	for _, hold := range e.Holds() {
		if hold.Name == name {
			return new(describe(hold)), nil
		}
	}
	return nil, apierrors.NewNotFound(resource, name)
}

func (s *storage) List(ctx context.Context, options *internalversion.ListOptions) (runtime.Object, error) {
	e, err := s.running()
	if err != nil {
		return nil, err
	}
	list, q := &v1alpha1.HoldList{Items: []v1alpha1.Hold{}}, registry.QueryOf(ctx, options)
	for _, hold := range e.Holds() {
		if described := describe(hold); q.Matches(&described) {
			list.Items = append(list.Items, described)
		}
	}
	return list, nil
}

func describe(hold *engine.Hold) v1alpha1.Hold {
	h := v1alpha1.Hold{ObjectMeta: metav1.ObjectMeta{Name: hold.Name, CreationTimestamp: metav1.NewTime(hold.Since)}, Clusters: sets.List(hold.Clusters)}
	for message, objects := range hold.Causes {
		cause := v1alpha1.HoldCause{Message: message, Objects: int32(objects)} //nolint:gosec // Each is in memory.
		h.Causes, h.Objects = append(h.Causes, cause), h.Objects+cause.Objects
	}
	slices.SortFunc(h.Causes, func(a, b v1alpha1.HoldCause) int {
		return cmp.Or(cmp.Compare(b.Objects, a.Objects), strings.Compare(a.Message, b.Message))
	})
	h.Causes = h.Causes[:min(len(h.Causes), mostCauses)]

	sources := slices.SortedFunc(maps.Keys(hold.Sources), object.Key.Compare)
	for _, key := range sources[:min(len(sources), mostSources)] {
		h.Sources = append(h.Sources, v1alpha1.ObjectRef(key))
	}
	return h
}

// approval is the subresource that lets a hold go.
type approval struct {
	running func() (*engine.Engine, error)
}

func (approval) New() runtime.Object { return &v1alpha1.HoldApproval{} }
func (approval) Destroy()            {}

func (a approval) Create(ctx context.Context, name string, sent runtime.Object, admit rest.ValidateObjectFunc, options *metav1.CreateOptions) (runtime.Object, error) {
	if err := admit(ctx, sent); err != nil {
		return nil, err
	}
	if len(options.DryRun) > 0 {
		_, err := (&storage{running: a.running}).Get(ctx, name, nil)
		return sent, err
	}
	e, err := a.running()
	if err != nil {
		return nil, err
	}
	if err := e.Approve(ctx, name); errors.Is(err, engine.ErrNoHold) {
		return nil, apierrors.NewNotFound(resource, name)
	} else if err != nil {
		return nil, err
	}
	caller, _ := request.UserFrom(ctx)
	klog.FromContext(ctx).Info("Removals were approved", "hold", name, "user", caller.GetName())
	return sent, nil
}
