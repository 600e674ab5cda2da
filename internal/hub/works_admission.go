package hub

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	workv1 "open-cluster-management.io/api/work/v1"

	"atoll.dev/atoll/api/atoll"
	api "atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/source/custody"
	"atoll.dev/atoll/internal/source/manifestwork"
	"atoll.dev/atoll/internal/source/manifestwork/bundle"
	"atoll.dev/atoll/internal/source/manifestwork/rule"
)

// admitWorks checks what validation cannot: a work's cluster, its expressions and its author's rights.
type admitWorks struct {
	source     *manifestwork.Source
	authorizer authorizer.Authorizer
}

func (admitWorks) Handles(operation admission.Operation) bool {
	return operation == admission.Create || operation == admission.Update
}

// usersWork returns the work that a user is writing, or nil for any other write.
func usersWork(a admission.Attributes) *workv1.ManifestWork {
	if a.GetSubresource() != "" || a.GetUserInfo().GetName() == atoll.EngineUser {
		return nil
	}
	work, _ := a.GetObject().(*workv1.ManifestWork)
	return work
}

func (admitWorks) Admit(_ context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	if work := usersWork(a); work != nil {
		// A work exported from OCM has its agent's finalizer, which nothing here would remove.
		work.Finalizers = slices.DeleteFunc(slices.Clone(work.Finalizers), func(f string) bool { return f == workv1.ManifestWorkFinalizer })
		stored, _ := a.GetOldObject().(metav1.Object)
		custody.Admit(work, stored, true)
	}
	return nil
}

func (w admitWorks) Validate(ctx context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	work := usersWork(a)
	if work == nil {
		return nil
	}
	stored, _ := a.GetOldObject().(*workv1.ManifestWork)
	if stored == nil {
		stored = &workv1.ManifestWork{}
	} else if equality.Semantic.DeepEqual(&work.Spec, &stored.Spec) &&
		work.Annotations[api.ConflictResolutionAnnotation] == stored.Annotations[api.ConflictResolutionAnnotation] {
		return nil
	}

	if refusal, err := w.source.Refusal(ctx, a.GetNamespace()); err != nil {
		return apierrors.NewInternalError(err)
	} else if refusal != "" {
		return admission.NewForbidden(a, errors.New(refusal))
	}
	if executor := bundle.Executor(&work.Spec); executor != "" && executor != bundle.Executor(&stored.Spec) {
		if err := w.requireExecuteAs(ctx, a, executor); err != nil {
			return err
		}
	}
	// Any edit counts, since it may reach further objects.
	if work.DeletionTimestamp == nil && bundle.MayAdopt(work.Annotations, &work.Spec) {
		act := "a work with force or " + api.ConflictResolutionAnnotation + ", which can take over objects on members,"
		if err := (requireGrants{w.authorizer}).require(ctx, a, atoll.AdoptVerb, act); err != nil {
			return err
		}
	}
	if _, faults := rule.Compile(work.Spec.ManifestConfigs); len(faults) > 0 {
		return apierrors.NewInvalid(a.GetKind().GroupKind(), work.Name, faults)
	}
	return nil
}

func (w admitWorks) requireExecuteAs(ctx context.Context, a admission.Attributes, executor string) error {
	const verb = "execute-as"
	resource := a.GetResource()
	decision, _, err := w.authorizer.Authorize(ctx, authorizer.AttributesRecord{
		User: a.GetUserInfo(), ResourceRequest: true, Namespace: a.GetNamespace(),
		Verb: verb, APIGroup: resource.Group, APIVersion: resource.Version, Resource: resource.Resource, Name: executor,
	})
	if decision == authorizer.DecisionAllow {
		return nil
	}
	if err != nil {
		return err
	}
	return admission.NewForbidden(a, fmt.Errorf("this executor needs the verb %q on %q with the resource name %q", verb, resource.Resource, executor))
}
