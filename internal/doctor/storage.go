package doctor

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/registry"
	"atoll.dev/atoll/internal/vitals"
)

// Resources returns the storage of the Checkup. look returns the leader's replica, or an API error while there is none.
func Resources(look func() (vitals.Replica, error)) registry.Resources {
	return registry.Resources{v1alpha1.GroupVersion: {"checkups": storage{look: look}}}
}

type storage struct {
	registry.Table[*v1alpha1.Checkup]
	look func() (vitals.Replica, error)
}

func (storage) New() runtime.Object     { return &v1alpha1.Checkup{} }
func (storage) Destroy()                {}
func (storage) NamespaceScoped() bool   { return false }
func (storage) GetSingularName() string { return "checkup" }

func (s storage) Get(ctx context.Context, name string, _ *metav1.GetOptions) (runtime.Object, error) {
	if name != v1alpha1.HubName {
		return nil, apierrors.NewNotFound(v1alpha1.GroupVersion.WithResource("checkups").GroupResource(), name)
	}
	replica, err := s.look()
	if err != nil {
		return nil, err
	}
	return Examine(ctx, replica), nil
}
