package hub

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"
	workv1alpha1 "open-cluster-management.io/api/work/v1alpha1"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/ocm"
	"atoll.dev/atoll/internal/source/manifestwork/bundle"
)

// admitWorkSets checks who may send what through a set: a binding says to which clusters, and the author's rights say what.
type admitWorkSets struct {
	authorizer authorizer.Authorizer
}

func (admitWorkSets) Handles(operation admission.Operation) bool {
	return operation == admission.Create || operation == admission.Update
}

func (admitWorkSets) Admit(_ context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	if set, ok := usersWrite(a).(*workv1alpha1.ManifestWorkReplicaSet); ok {
		takeCustody(a, set, workv1alpha1.ManifestWorkReplicaSetFinalizer)
	}
	return nil
}

func (w admitWorkSets) Validate(ctx context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	switch written := usersWrite(a).(type) {
	case *workv1alpha1.ManifestWorkReplicaSet:
		return w.validateSet(ctx, a, written)
	case *clusterv1beta2.ManagedClusterSetBinding:
		if a.GetOperation() == admission.Create {
			return requireRight(ctx, w.authorizer, a, authorizer.AttributesRecord{
				Verb: "create", APIGroup: clusterv1beta2.GroupName, Resource: "managedclustersets", Subresource: "bind", Name: written.Spec.ClusterSet,
			}, fmt.Sprintf(`binding a cluster set needs the verb "create" on "managedclustersets/bind" with the resource name %q, from a ClusterRoleBinding`, written.Spec.ClusterSet))
		}
	case *ocm.Placement:
		if key := clusterv1beta1.PlacementDisableAnnotation; written.Annotations[key] == "true" {
			return apierrors.NewInvalid(a.GetKind().GroupKind(), written.Name, field.ErrorList{
				field.Forbidden(field.NewPath("metadata", "annotations").Key(key), "only the hub makes decisions; remove the annotation"),
			})
		}
	}
	return nil
}

func (w admitWorkSets) validateSet(ctx context.Context, a admission.Attributes, set *workv1alpha1.ManifestWorkReplicaSet) error {
	stored, _ := a.GetOldObject().(*workv1alpha1.ManifestWorkReplicaSet)
	if stored != nil && equality.Semantic.DeepEqual(&set.Spec, &stored.Spec) && resolvesAlike(set, stored) {
		return nil
	}
	if err := w.requireReach(ctx, a, set); err != nil {
		return err
	}
	return admitSpec(ctx, w.authorizer, a, set, field.NewPath("spec", "manifestWorkTemplate"), &set.Spec.ManifestWorkTemplate)
}

// requireReach asks at every edit. What reaches beyond the set's namespace needs a cluster-wide right, which the owner of a namespace cannot give.
func (w admitWorkSets) requireReach(ctx context.Context, a admission.Attributes, set *workv1alpha1.ManifestWorkReplicaSet) error {
	switch template := &set.Spec.ManifestWorkTemplate; {
	case template.Executor != nil && template.Executor.Subject.ServiceAccount.Namespace == set.Namespace:
		return requireExecuteAs(ctx, w.authorizer, a, set.Namespace, bundle.Executor(template))
	case template.Executor != nil:
		return requireExecuteAs(ctx, w.authorizer, a, "", bundle.Executor(template))
	case bundle.Confined(template, set.Namespace):
		return nil
	}
	return requireRight(ctx, w.authorizer, a, authorizer.AttributesRecord{Verb: atoll.AnywhereVerb, APIGroup: atoll.Group, Resource: atoll.GrantResource},
		fmt.Sprintf("a set with RBAC objects, or with objects outside its own namespace, needs an executor, or the verb %q on %q in API group %q from a ClusterRoleBinding",
			atoll.AnywhereVerb, atoll.GrantResource, atoll.Group))
}
