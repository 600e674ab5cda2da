package hub

import (
	"cmp"
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"atoll.dev/atoll/api/atoll"
	api "atoll.dev/atoll/api/kubefed/federated"
	"atoll.dev/atoll/internal/source/federated"
)

// newFederated places the objects of the federated kinds.
func newFederated(options Options) feature {
	source := federated.New(options.KubeFedNamespace)
	return feature{
		admission: func(authz authorizer.Authorizer) admission.Interface {
			return admitFederated{source, requireGrants{authz}}
		},
		setMember: source.SetMember,
		start: func(ctx context.Context, hub *runningHub) error {
			hub.sources[api.GroupVersion.Group] = source
			defer hub.tasks.Go(source.Wait)
			return source.Start(ctx, federated.Options{Hub: hub.config, Renderer: hub.renderer, Wake: hub.wake})
		},
		lead: func(ctx context.Context, term *term) error {
			term.tasks.Go(func() { source.Lead(ctx) })
			return nil
		},
	}
}

// admitFederated lets the finalizer ride on a user's own write, and guards what a template can reach on members.
type admitFederated struct {
	source *federated.Source
	grants requireGrants
}

func (admitFederated) Handles(operation admission.Operation) bool {
	return operation == admission.Create || operation == admission.Update
}

// usersFederatedObject returns nil unless a user is writing one.
func usersFederatedObject(a admission.Attributes) *unstructured.Unstructured {
	if a.GetResource().Group != api.GroupVersion.Group || a.GetSubresource() != "" || a.GetUserInfo().GetName() == atoll.EngineUser {
		return nil
	}
	written, _ := a.GetObject().(*unstructured.Unstructured)
	return written
}

func (f admitFederated) Admit(_ context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	if written := usersFederatedObject(a); written != nil {
		stored, _ := a.GetOldObject().(metav1.Object)
		f.source.Admit(a.GetKind().Kind, written, stored)
	}
	return nil
}

func (f admitFederated) Validate(ctx context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	written := usersFederatedObject(a)
	if written == nil {
		return nil
	}
	stored, _ := a.GetOldObject().(*unstructured.Unstructured)
	stored = cmp.Or(stored, &unstructured.Unstructured{})
	if err := federated.Check(written, stored); err != nil {
		return admission.NewForbidden(a, err)
	}
	if verb, act := f.source.Grant(a.GetKind().Kind, written, stored); verb != "" {
		return f.grants.require(ctx, a, verb, act)
	}
	return nil
}
