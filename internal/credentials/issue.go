package credentials

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/audit"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/klog/v2"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/atoll/v1alpha1"
)

// issuer is the storage of Credentials, which can only be created.
type issuer struct{ running func() (*Service, error) }

func (issuer) New() runtime.Object     { return &v1alpha1.Credential{} }
func (issuer) Destroy()                {}
func (issuer) NamespaceScoped() bool   { return false }
func (issuer) GetSingularName() string { return "credential" }

func (i issuer) Create(ctx context.Context, sent runtime.Object, admit rest.ValidateObjectFunc, options *metav1.CreateOptions) (runtime.Object, error) {
	s, err := i.running()
	if err != nil {
		return nil, err
	}
	credential := sent.(*v1alpha1.Credential)
	credential.Status = v1alpha1.CredentialStatus{}
	spec := &credential.Spec
	key, faults := validate(spec)
	if len(faults) > 0 {
		return nil, apierrors.NewInvalid(v1alpha1.GroupVersion.WithKind("Credential").GroupKind(), credential.Name, faults)
	}
	caller, _ := request.UserFrom(ctx)
	if err := s.mayBecome(ctx, caller, spec); err != nil {
		return nil, err
	}
	if err := admit(ctx, sent); err != nil || len(options.DryRun) > 0 {
		return sent, err
	}

	chain, expires, err := s.Keys.Certify(key, spec.User, spec.Groups, time.Duration(spec.ExpirationSeconds)*time.Second)
	if err != nil {
		return nil, err
	}
	credential.Status = v1alpha1.CredentialStatus{Certificate: string(chain), Authority: string(s.Keys.AuthorityPEM()), Expires: metav1.NewTime(expires)}
	record(ctx, "A certificate was issued", "subject", spec.User, "groups", fmt.Sprintf("%q", spec.Groups), "expires", expires.UTC().Format(time.RFC3339))
	return credential, nil
}

// mayBecome keeps a certificate from giving its caller any right that it cannot already use.
func (s *Service) mayBecome(ctx context.Context, caller user.Info, spec *v1alpha1.CredentialSpec) error {
	check := func(resource, name string) error {
		decision, _, err := s.Authorizer.Authorize(ctx, authorizer.AttributesRecord{
			User: caller, ResourceRequest: true, Verb: "impersonate", APIVersion: "v1", Resource: resource, Name: name,
		})
		if decision == authorizer.DecisionAllow {
			return nil
		}
		why := fmt.Errorf("this certificate needs the verb \"impersonate\" on %q with the name %q", resource, name)
		return apierrors.NewForbidden(v1alpha1.GroupVersion.WithResource("credentials").GroupResource(), "", errors.Join(why, err))
	}
	for _, group := range spec.Groups {
		if err := check("groups", group); err != nil {
			return err
		}
	}
	return check("users", spec.User)
}

// record puts a deed in the hub's log and in the audit log, which has no bodies. details are pairs of a name and a value.
func record(ctx context.Context, deed string, details ...string) {
	caller, _ := request.UserFrom(ctx)
	logger := klog.FromContext(ctx).WithValues("user", caller.GetName())
	for i := 0; i < len(details); i += 2 {
		audit.AddAuditAnnotation(ctx, atoll.Group+"/"+details[i], details[i+1])
		logger = logger.WithValues(details[i], details[i+1])
	}
	logger.Info(deed)
}
