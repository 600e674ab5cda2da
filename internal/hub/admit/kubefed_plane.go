package admit

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/api/kubefed/core"
	"atoll.dev/atoll/internal/kubefed"
)

// guardKubeFedPlane looks after the namespace of type configs and KubeFedClusters, and after what the hub makes of them.
type guardKubeFedPlane struct {
	onChanges
	*steps
}

// Admit keeps the namespace and its Secrets, which are members' credentials, from every policy.
func (g guardKubeFedPlane) Admit(_ context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	written, ok := a.GetObject().(metav1.Object)
	isSecret := a.GetResource().GroupResource() == corev1.Resource("secrets") && a.GetNamespace() == g.KubeFedNamespace
	if ok && a.GetSubresource() == "" && (isSecret || g.isOwnNamespace(a, written)) {
		kubefed.KeepOnHub(written)
	}
	return nil
}

func (g guardKubeFedPlane) isOwnNamespace(a admission.Attributes, obj metav1.Object) bool {
	return isNamespace(a) && obj.GetName() == g.KubeFedNamespace
}

func (g guardKubeFedPlane) Validate(ctx context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	if stored, ok := a.GetOldObject().(metav1.Object); ok && a.GetOperation() == admission.Delete {
		return g.validateDeletion(ctx, a, stored)
	}
	if a.GetOperation() != admission.Create || a.GetResource().Group != core.GroupVersion.Group {
		return nil
	}
	if a.GetNamespace() != g.KubeFedNamespace {
		return admission.NewForbidden(a, fmt.Errorf("a %s counts only in namespace %s; create it there", a.GetKind().Kind, g.KubeFedNamespace))
	}
	if config, ok := a.GetObject().(*core.FederatedTypeConfig); ok && !a.IsDryRun() {
		return g.enable(ctx, a, config)
	}
	return nil
}

// enable serves a type before its config is stored. So the kind can be used as soon as the request is answered,
// and a client that goes on to create the definition itself meets no controller doing the same.
func (g guardKubeFedPlane) enable(ctx context.Context, a admission.Attributes, config *core.FederatedTypeConfig) error {
	types, err := g.kubeFedTypes()
	if err != nil {
		return err
	}
	if err := types.Serve(ctx, config.Spec); err != nil {
		return admission.NewForbidden(a, err)
	}
	return nil
}

func (g guardKubeFedPlane) validateDeletion(ctx context.Context, a admission.Attributes, stored metav1.Object) error {
	resource := a.GetResource().GroupResource()
	if g.isOwnNamespace(a, stored) {
		return apierrors.NewForbidden(resource, stored.GetName(), errSystemNamespace)
	}
	if member, ok := stored.(*cluster.Cluster); !ok || !kubefed.Keeps(member) {
		return nil
	}
	types, err := g.kubeFedTypes()
	if err != nil {
		return err
	}
	var owner core.KubeFedCluster
	err = types.Client.Get(ctx, client.ObjectKey{Namespace: g.KubeFedNamespace, Name: stored.GetName()}, &owner)
	if err != nil || owner.DeletionTimestamp != nil {
		return client.IgnoreNotFound(err)
	}
	return apierrors.NewForbidden(resource, owner.Name,
		fmt.Errorf("its KubeFedCluster would bring it back; unjoin with kubectl delete kubefedcluster -n %s %s", g.KubeFedNamespace, owner.Name))
}

func (s *steps) kubeFedTypes() (*kubefed.Types, error) {
	if types := s.KubeFedTypes(); types != nil {
		return types, nil
	}
	return nil, apierrors.NewServiceUnavailable(errStarting.Error())
}
