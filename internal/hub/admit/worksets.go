package admit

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

// guardWorkSets checks who may send what through a set: a binding says to which clusters, and the author's rights say what.
type guardWorkSets struct {
	onWrites
	*steps
}

func (guardWorkSets) Admit(_ context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	if set, ok := usersWrite(a).(*workv1alpha1.ManifestWorkReplicaSet); ok {
		takeCustody(a, set, workv1alpha1.ManifestWorkReplicaSetFinalizer)
	}
	return nil
}

func (w guardWorkSets) Validate(ctx context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	switch written := usersWrite(a).(type) {
	case *workv1alpha1.ManifestWorkReplicaSet:
		return w.validateSet(ctx, a, written)
	case *clusterv1beta2.ManagedClusterSetBinding:
		if a.GetOperation() == admission.Create {
			return w.requireRight(ctx, a, authorizer.AttributesRecord{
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

func (w guardWorkSets) validateSet(ctx context.Context, a admission.Attributes, set *workv1alpha1.ManifestWorkReplicaSet) error {
	stored, _ := a.GetOldObject().(*workv1alpha1.ManifestWorkReplicaSet)
	if stored != nil && equality.Semantic.DeepEqual(&set.Spec, &stored.Spec) && resolvesAlike(set, stored) {
		return nil
	}
	if err := w.requireReach(ctx, a, set); err != nil {
		return err
	}
	return w.checkWorkSpec(ctx, a, set, field.NewPath("spec", "manifestWorkTemplate"), &set.Spec.ManifestWorkTemplate)
}

// requireReach asks at every edit. What reaches beyond the set's namespace needs a cluster-wide right, which the owner of a namespace cannot give.
func (w guardWorkSets) requireReach(ctx context.Context, a admission.Attributes, set *workv1alpha1.ManifestWorkReplicaSet) error {
	switch template := &set.Spec.ManifestWorkTemplate; {
	case template.Executor != nil && template.Executor.Subject.ServiceAccount.Namespace == set.Namespace:
		return w.requireExecuteAs(ctx, a, set.Namespace, bundle.Executor(template))
	case template.Executor != nil:
		return w.requireExecuteAs(ctx, a, "", bundle.Executor(template))
	case bundle.Confined(template, set.Namespace):
		return nil
	}
	return w.requireRight(ctx, a, authorizer.AttributesRecord{Verb: atoll.AnywhereVerb, APIGroup: atoll.Group, Resource: atoll.GrantResource},
		fmt.Sprintf("a set with RBAC objects, or with objects outside its own namespace, needs an executor, or the verb %q on %q in API group %q from a ClusterRoleBinding",
			atoll.AnywhereVerb, atoll.GrantResource, atoll.Group))
}
