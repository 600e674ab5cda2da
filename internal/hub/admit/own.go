package admit

import (
	"context"
	"slices"

	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/apis/flowcontrol/bootstrap"
	"k8s.io/kube-aggregator/pkg/apis/apiregistration"

	"atoll.dev/atoll/api/atoll"
)

// markOwn labels what the hub makes for itself, so that it acts on the hub and matches no policy.
type markOwn struct{ onWrites }

func (markOwn) Admit(_ context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	obj, ok := a.GetObject().(metav1.Object)
	// Reviews have no name, are not stored, and may carry no labels.
	if !ok || a.GetSubresource() != "" || obj.GetName()+obj.GetGenerateName() == "" {
		return nil
	}
	if createdByHub(a) || maintainedByServer(a, obj) {
		obj.SetLabels(labels.Merge(obj.GetLabels(), labels.Set{atoll.OnHubLabel: atoll.OnHubOnly}))
	}
	return nil
}

func createdByHub(a admission.Attributes) bool {
	return a.GetOperation() == admission.Create && IsHub(a.GetUserInfo())
}

// maintainedByServer picks out objects that must keep the label whoever writes them. The API server
// does not become ready until it sees them, and could neither see nor create one that lacked it.
func maintainedByServer(a admission.Attributes, obj metav1.Object) bool {
	switch a.GetResource().GroupResource() {
	case apiregistration.Resource("apiservices"):
		return isLocal(a.GetObject()) || isLocal(a.GetOldObject())
	case flowcontrolv1.Resource("flowschemas"):
		return hasName(obj.GetName(), bootstrap.MandatoryFlowSchemas, bootstrap.SuggestedFlowSchemas)
	case flowcontrolv1.Resource("prioritylevelconfigurations"):
		return hasName(obj.GetName(), bootstrap.MandatoryPriorityLevelConfigurations, bootstrap.SuggestedPriorityLevelConfigurations)
	default:
		return false
	}
}

// isLocal reports whether obj is an APIService that stands for a group served by the hub itself.
func isLocal(obj runtime.Object) bool {
	service, ok := obj.(*apiregistration.APIService)
	return ok && service.Spec.Service == nil
}

func hasName[T metav1.Object](name string, lists ...[]T) bool {
	return slices.ContainsFunc(slices.Concat(lists...), func(obj T) bool { return obj.GetName() == name })
}
