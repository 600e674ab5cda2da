package admit

import (
	"cmp"
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apiserver/pkg/admission"

	api "atoll.dev/atoll/api/kubefed/federated"
	"atoll.dev/atoll/internal/source/federated"
)

// guardFederatedObjects lets the finalizer ride on a user's own write, and guards what a template can reach on members.
type guardFederatedObjects struct {
	onWrites
	*steps
}

// usersFederatedObject returns nil unless a user is writing one.
func usersFederatedObject(a admission.Attributes) *unstructured.Unstructured {
	if a.GetResource().Group != api.GroupVersion.Group {
		return nil
	}
	written, _ := usersWrite(a).(*unstructured.Unstructured)
	return written
}

func (f guardFederatedObjects) Admit(_ context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	if written := usersFederatedObject(a); written != nil {
		stored, _ := a.GetOldObject().(metav1.Object)
		f.Federated.Admit(a.GetKind().Kind, written, stored)
	}
	return nil
}

func (f guardFederatedObjects) Validate(ctx context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	written := usersFederatedObject(a)
	if written == nil {
		return nil
	}
	stored, _ := a.GetOldObject().(*unstructured.Unstructured)
	stored = cmp.Or(stored, &unstructured.Unstructured{})
	if err := federated.Check(written, stored); err != nil {
		return admission.NewForbidden(a, err)
	}
	if verb, act := f.Federated.Grant(a.GetKind().Kind, written, stored); verb != "" {
		return f.requireGrant(ctx, a, verb, act)
	}
	return nil
}
