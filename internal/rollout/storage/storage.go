// Package storage serves Rollouts and ClusterRollouts from the engine's outcomes, and takes the requests that steer them.
package storage

import (
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"

	api "atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/registry"
)

// Resources returns the storage of both kinds. running returns the engine, or an API error while there is none.
func Resources(running func() (*engine.Engine, error)) registry.Resources {
	resources := map[string]rest.Storage{}
	for _, namespaced := range []bool{true, false} {
		s := &storage{Table: columns, running: running, namespaced: namespaced}
		resources[s.resource().Resource] = s
		for _, verb := range []api.RolloutVerb{api.RolloutApprove, api.RolloutPause, api.RolloutResume, api.RolloutUndo} {
			resources[s.resource().Resource+"/"+string(verb)] = steering{s, verb}
		}
	}
	return registry.Resources{api.GroupVersion: resources}
}

var columns = registry.Table[runtime.Object]{
	{Name: "Phase", Value: func(o runtime.Object) string { return string(statusOf(o).Phase) }},
	{Name: "Stage", Value: func(o runtime.Object) string { return statusOf(o).Stage }},
	{Name: "Updated", Value: func(o runtime.Object) string { return statusOf(o).Progress() }},
	{Name: "Revision", Value: func(o runtime.Object) string { return statusOf(o).Revision }},
	{Name: "Policy", Wide: true, Value: func(o runtime.Object) string { return statusOf(o).Policy }},
	{Name: "Message", Wide: true, Value: func(o runtime.Object) string { return statusOf(o).Message }},
}

func statusOf(o runtime.Object) *api.RolloutStatus {
	if wide, is := o.(*api.ClusterRollout); is {
		return &wide.Status
	}
	return &o.(*api.Rollout).Status
}

type storage struct {
	registry.Table[runtime.Object]
	running    func() (*engine.Engine, error)
	namespaced bool
}

func (s *storage) New() runtime.Object     { return s.typed(&api.Rollout{}) }
func (*storage) Destroy()                  {}
func (s *storage) NamespaceScoped() bool   { return s.namespaced }
func (s *storage) GetSingularName() string { return strings.TrimSuffix(s.resource().Resource, "s") }

func (s *storage) NewList() runtime.Object {
	if s.namespaced {
		return &api.RolloutList{}
	}
	return &api.ClusterRolloutList{}
}

func (s *storage) typed(r *api.Rollout) runtime.Object {
	if s.namespaced {
		return r
	}
	return (*api.ClusterRollout)(r)
}

func (s *storage) resource() schema.GroupResource {
	if s.namespaced {
		return api.GroupVersion.WithResource("rollouts").GroupResource()
	}
	return api.GroupVersion.WithResource("clusterrollouts").GroupResource()
}

func (s *storage) Get(ctx context.Context, name string, _ *metav1.GetOptions) (runtime.Object, error) {
	_, outcome, err := s.find(ctx, name)
	if err != nil {
		return nil, err
	}
	return s.typed(describe(outcome)), nil
}

// find never takes a rollout that a new engine has yet to look at for one that does not exist.
func (s *storage) find(ctx context.Context, name string) (*engine.Engine, *engine.Outcome, error) {
	e, err := s.running()
	if err != nil {
		return nil, nil, err
	}
	namespace := request.NamespaceValue(ctx)
	named := func(in, as string) bool { return in == namespace && as == name }
	if e.Undecided(named) {
		return nil, nil, apierrors.NewTooManyRequests("the hub has yet to look at this rollout since it started; try again in a moment", 1)
	}
	found := e.Rollouts(named)
	if len(found) == 0 {
		return nil, nil, apierrors.NewNotFound(s.resource(), name)
	}
	return e, found[0], nil
}

func (s *storage) List(ctx context.Context, options *internalversion.ListOptions) (runtime.Object, error) {
	e, err := s.running()
	if err != nil {
		return nil, err
	}
	within := request.NamespaceValue(ctx)
	var items []runtime.Object
	for _, outcome := range e.Rollouts(func(namespace, name string) bool {
		return s.namespaced == (namespace != "") && (within == "" || within == namespace) &&
			(options.LabelSelector == nil || options.LabelSelector.Matches(labels.Set{})) &&
			(options.FieldSelector == nil || options.FieldSelector.Matches(fields.Set{"metadata.name": name, "metadata.namespace": namespace}))
	}) {
		r := describe(outcome)
		r.Status.Stages = slices.Clone(r.Status.Stages)
		for i := range r.Status.Stages {
			r.Status.Stages[i].Clusters = nil
		}
		items = append(items, s.typed(r))
	}
	list := s.NewList()
	return list, meta.SetList(list, items)
}

func describe(outcome *engine.Outcome) *api.Rollout {
	record, source := outcome.Record, outcome.Record.Source
	return &api.Rollout{
		ObjectMeta: metav1.ObjectMeta{Namespace: source.Namespace, Name: record.Name, CreationTimestamp: metav1.NewTime(record.Created)},
		Source:     api.ObjectRef(source.Key()),
		Status:     *outcome.Rollout,
	}
}
