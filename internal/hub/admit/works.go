package admit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	workv1 "open-cluster-management.io/api/work/v1"

	"atoll.dev/atoll/api/atoll"
	api "atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/source/custody"
	"atoll.dev/atoll/internal/source/manifestwork/bundle"
	"atoll.dev/atoll/internal/source/manifestwork/rule"
)

// guardWorks checks what validation cannot: a work's cluster, its expressions and its author's rights.
type guardWorks struct {
	onWrites
	*steps
}

func (guardWorks) Admit(_ context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	if work, ok := usersWrite(a).(*workv1.ManifestWork); ok {
		takeCustody(a, work, workv1.ManifestWorkFinalizer)
	}
	return nil
}

// takeCustody drops the finalizer of an object that was exported from OCM, which nothing here would remove.
func takeCustody(a admission.Attributes, written metav1.Object, finalizer string) {
	written.SetFinalizers(slices.DeleteFunc(slices.Clone(written.GetFinalizers()), func(f string) bool { return f == finalizer }))
	stored, _ := a.GetOldObject().(metav1.Object)
	custody.Admit(written, stored, true)
}

func (w guardWorks) Validate(ctx context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	work, ok := usersWrite(a).(*workv1.ManifestWork)
	if !ok {
		return nil
	}
	stored, _ := a.GetOldObject().(*workv1.ManifestWork)
	if stored == nil {
		stored = &workv1.ManifestWork{}
	} else if equality.Semantic.DeepEqual(&work.Spec, &stored.Spec) && resolvesAlike(work, stored) {
		return nil
	}

	if refusal, err := w.Works.Refusal(ctx, a.GetNamespace()); err != nil {
		return apierrors.NewInternalError(err)
	} else if refusal != "" {
		return admission.NewForbidden(a, errors.New(refusal))
	}
	if executor := bundle.Executor(&work.Spec); executor != "" && executor != bundle.Executor(&stored.Spec) {
		if err := w.requireExecuteAs(ctx, a, a.GetNamespace(), executor); err != nil {
			return err
		}
	}
	return w.checkWorkSpec(ctx, a, work, field.NewPath("spec"), &work.Spec)
}

func resolvesAlike(a, b metav1.Object) bool {
	return a.GetAnnotations()[api.ConflictResolutionAnnotation] == b.GetAnnotations()[api.ConflictResolutionAnnotation]
}

// checkWorkSpec checks an edited spec of a work, which is at a path in its owner.
func (s *steps) checkWorkSpec(ctx context.Context, a admission.Attributes, owner metav1.Object, path *field.Path, spec *workv1.ManifestWorkSpec) error {
	// Any edit counts, since it may reach further objects.
	if owner.GetDeletionTimestamp() == nil && bundle.MayAdopt(owner.GetAnnotations(), spec) {
		act := "a work with force or " + api.ConflictResolutionAnnotation + ", which can take over objects on members,"
		if err := s.requireGrant(ctx, a, atoll.AdoptVerb, act); err != nil {
			return err
		}
	}
	if _, faults := rule.Compile(path, spec.ManifestConfigs); len(faults) > 0 {
		return apierrors.NewInvalid(a.GetKind().GroupKind(), owner.GetName(), faults)
	}
	return nil
}

// requireExecuteAs asks for the right in a namespace, or in all for "".
func (s *steps) requireExecuteAs(ctx context.Context, a admission.Attributes, namespace, executor string) error {
	right := authorizer.AttributesRecord{Namespace: namespace, Verb: "execute-as", APIGroup: workv1.GroupName, Resource: "manifestworks", Name: executor}
	refusal := fmt.Sprintf("this executor needs the verb %q on %q with the resource name %q", right.Verb, right.Resource, executor)
	if namespace == "" {
		refusal += ", from a ClusterRoleBinding"
	}
	return s.requireRight(ctx, a, right, refusal)
}
