package admit

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"

	"atoll.dev/atoll/api/atoll"
	api "atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/source/policy"
)

// claimTemplates lets what the engine keeps on a template ride on the user's own write.
type claimTemplates struct {
	onWrites
	*steps
}

func (c claimTemplates) Admit(_ context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	written, ok := usersWrite(a).(metav1.Object)
	if !ok || !api.Matchable(a.GetKind().GroupKind()) {
		return nil
	}
	stored, _ := a.GetOldObject().(metav1.Object)
	c.Templates().Admit(a.GetKind(), written, stored)

	if a.GetResource().GroupResource() != corev1.Resource("services") {
		return nil
	}
	now, errNow := serviceTree(a.GetObject(), o)
	before, errBefore := serviceTree(a.GetOldObject(), o)
	written.SetAnnotations(policy.Overlay(written.GetAnnotations(), map[string]string{atoll.ChosenAnnotation: kind.Chosen(now, before)}))
	return errors.Join(errNow, errBefore)
}

func serviceTree(internal runtime.Object, o admission.ObjectInterfaces) (object.Tree, error) {
	if internal == nil {
		return nil, nil
	}
	var service corev1.Service
	if err := o.GetObjectConvertor().Convert(internal, &service, nil); err != nil {
		return nil, err
	}
	return runtime.DefaultUnstructuredConverter.ToUnstructured(&service)
}
