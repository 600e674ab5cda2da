package admit

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"atoll.dev/atoll/api/atoll"
)

// IsHub reports whether a caller is one of the hub's own loops.
func IsHub(caller user.Info) bool {
	name := caller.GetName()
	return name == user.APIServerUser || name == user.KubeControllerManager || name == atoll.EngineUser
}

func byEngine(a admission.Attributes) bool { return a.GetUserInfo().GetName() == atoll.EngineUser }

// usersWrite returns the object that a user is writing, or nil for any other write.
func usersWrite(a admission.Attributes) runtime.Object {
	if a.GetSubresource() != "" || byEngine(a) {
		return nil
	}
	return a.GetObject()
}

func isNamespace(a admission.Attributes) bool {
	return a.GetResource().GroupResource() == corev1.Resource("namespaces")
}

// requireGrant asks for one of Atoll's own verbs in the request's namespace.
func (s *steps) requireGrant(ctx context.Context, a admission.Attributes, verb, act string) error {
	return s.requireRight(ctx, a, authorizer.AttributesRecord{Namespace: a.GetNamespace(), Verb: verb, APIGroup: atoll.Group, Resource: atoll.GrantResource},
		fmt.Sprintf("%s needs the verb %q on %q in API group %q", act, verb, atoll.GrantResource, atoll.Group))
}

func (s *steps) requireRight(ctx context.Context, a admission.Attributes, right authorizer.AttributesRecord, refusal string) error {
	right.User, right.ResourceRequest = a.GetUserInfo(), true
	decision, _, err := s.authorizer.Authorize(ctx, right)
	if decision == authorizer.DecisionAllow {
		return nil
	}
	if err != nil {
		return err
	}
	return admission.NewForbidden(a, errors.New(refusal))
}
