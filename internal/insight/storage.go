package insight

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/registry/rest"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/registry"
)

// Resources returns the storage of Explanations and Plans. running returns the hub, or an API error while it has no engine.
func Resources(running func() (*Hub, error)) registry.Resources {
	return registry.Resources{v1alpha1.GroupVersion: {
		"explanations":       explanations{running: running},
		"explanations/diffs": explanations{running: running, diffs: true},
		"plans":              plans{running: running, seats: newSeats()},
	}}
}

type explanations struct {
	running func() (*Hub, error)
	diffs   bool
}

func (explanations) New() runtime.Object     { return &v1alpha1.Explanation{} }
func (explanations) Destroy()                {}
func (explanations) NamespaceScoped() bool   { return false }
func (explanations) GetSingularName() string { return "explanation" }

func (s explanations) Get(ctx context.Context, name string, _ *metav1.GetOptions) (runtime.Object, error) {
	source, ok := v1alpha1.ParseExplanationName(name)
	if !ok {
		return nil, apierrors.NewBadRequest("the name of an explanation is KIND.GROUP:NAMESPACE:NAME, such as Deployment.apps:shop:cart")
	}
	hub, err := s.running()
	if err != nil {
		return nil, err
	}
	return hub.callerOf(ctx).explain(ctx, object.Key(source), s.diffs)
}

type plans struct {
	running func() (*Hub, error)
	seats   *seats
}

func (plans) New() runtime.Object     { return &v1alpha1.Plan{} }
func (plans) Destroy()                {}
func (plans) NamespaceScoped() bool   { return false }
func (plans) GetSingularName() string { return "plan" }

func (s plans) Create(ctx context.Context, sent runtime.Object, admit rest.ValidateObjectFunc, _ *metav1.CreateOptions) (runtime.Object, error) {
	if err := admit(ctx, sent); err != nil {
		return nil, err
	}
	hub, err := s.running()
	if err != nil {
		return nil, err
	}
	status, err := hub.callerOf(ctx).plan(ctx, &sent.(*v1alpha1.Plan).Spec, s.seats)
	if err != nil {
		return nil, err
	}
	return &v1alpha1.Plan{Status: *status}, nil
}
