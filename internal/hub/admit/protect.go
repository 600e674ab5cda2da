package admit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"

	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/api/karmada/policy"
)

// SystemNamespaces exist once the hub is ready, and for good. The API server makes "default" too,
// but is ready without waiting for it.
var SystemNamespaces = []string{metav1.NamespaceDefault, "karmada-system", cluster.CredentialNamespace}

var (
	errSystemNamespace = errors.New("the hub needs this namespace")
	errProtected       = fmt.Errorf("it is protected from deletion; remove the label %s first", policy.DeletionProtectedLabel)
)

// protectFromDeletion refuses to delete the hub's namespaces, and whatever users have labelled as protected.
type protectFromDeletion struct{}

func (protectFromDeletion) Handles(operation admission.Operation) bool {
	return operation == admission.Delete
}

func (protectFromDeletion) Validate(_ context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	// The name is taken from the object, since a request to delete a collection has none.
	obj, ok := a.GetOldObject().(metav1.Object)
	if !ok {
		return nil
	}
	resource := a.GetResource().GroupResource()
	switch {
	case isNamespace(a) && slices.Contains(SystemNamespaces, obj.GetName()):
		return apierrors.NewForbidden(resource, obj.GetName(), errSystemNamespace)
	case obj.GetLabels()[policy.DeletionProtectedLabel] == policy.DeletionProtectedAlways:
		return apierrors.NewForbidden(resource, obj.GetName(), errProtected)
	default:
		return nil
	}
}
