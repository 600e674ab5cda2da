package credentials

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/rest"
	certutil "k8s.io/client-go/util/cert"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/agent/invite"
	"atoll.dev/atoll/internal/keyring"
	"atoll.dev/atoll/internal/registry"
)

const longestGrace = time.Hour

var keyrings = v1alpha1.GroupVersion.WithResource("keyrings").GroupResource()

var keyringTable = registry.Table[*v1alpha1.Keyring]{
	{Name: "Authority", Value: func(k *v1alpha1.Keyring) string { return generations(k.Authorities) }},
	{Name: "Encryption Key", Value: func(k *v1alpha1.Keyring) string { return generations(k.EncryptionKeys) }},
}

func generations(keys []v1alpha1.KeyGeneration) string {
	if len(keys) > 1 {
		return fmt.Sprintf("%d, replacing %d", keys[0].Generation, keys[1].Generation)
	}
	return strconv.FormatInt(keys[0].Generation, 10)
}

// describer is the storage of the Keyring.
type describer struct {
	running func() (*Service, error)
	registry.Table[*v1alpha1.Keyring]
}

func (describer) New() runtime.Object     { return &v1alpha1.Keyring{} }
func (describer) Destroy()                {}
func (describer) NamespaceScoped() bool   { return false }
func (describer) GetSingularName() string { return "keyring" }

func (d describer) Get(_ context.Context, name string, _ *metav1.GetOptions) (runtime.Object, error) {
	if name != v1alpha1.HubName {
		return nil, apierrors.NewNotFound(keyrings, name)
	}
	s, err := d.running()
	if err != nil {
		return nil, err
	}
	k := &v1alpha1.Keyring{ObjectMeta: metav1.ObjectMeta{Name: name}}
	k.Trouble, _ = s.trouble.Load().(string)
	for _, a := range s.Keys.Authorities() {
		encoded, err := certutil.EncodeCertificates(a.Certificate)
		if err != nil {
			return nil, err
		}
		k.Authorities = append(k.Authorities, v1alpha1.KeyGeneration{
			Generation: int64(a.Generation), Created: metav1.NewTime(a.Created), Expires: new(metav1.NewTime(a.Certificate.NotAfter)), Certificate: string(encoded),
		})
	}
	for _, e := range s.Keys.EncryptionKeys() {
		k.EncryptionKeys = append(k.EncryptionKeys, v1alpha1.KeyGeneration{Generation: int64(e.Generation), Created: metav1.NewTime(e.Created)})
	}
	k.CreationTimestamp = k.Authorities[0].Created
	return k, nil
}

// rotator is the subresource that changes the Keyring.
type rotator struct{ running func() (*Service, error) }

func (rotator) New() runtime.Object { return &v1alpha1.KeyRotation{} }
func (rotator) Destroy()            {}

func (r rotator) Create(ctx context.Context, name string, sent runtime.Object, admit rest.ValidateObjectFunc, options *metav1.CreateOptions) (runtime.Object, error) {
	if name != v1alpha1.HubName {
		return nil, apierrors.NewNotFound(keyrings, name)
	}
	s, err := r.running()
	if err != nil {
		return nil, err
	}
	rotation := sent.(*v1alpha1.KeyRotation)
	rotation.AgentsAway = nil
	step, fault := s.stepOf(rotation)
	if fault != nil {
		return nil, apierrors.NewInvalid(v1alpha1.GroupVersion.WithKind("KeyRotation").GroupKind(), name, field.ErrorList{fault})
	}
	if err := admit(ctx, sent); err != nil || len(options.DryRun) > 0 {
		return sent, err
	}
	if err := step(ctx); errors.Is(err, keyring.ErrRotating) {
		return nil, apierrors.NewConflict(keyrings, name, err)
	} else if err != nil {
		return nil, err
	}
	record(ctx, "The keyring was changed", "step", string(rotation.Step))
	if rotation.Step != v1alpha1.NewEncryptionKey {
		rotation.AgentsAway = s.TellAgents(ctx, invite.Fingerprint(s.Keys.Authorities()[0].Certificate))
	}
	return rotation, nil
}

func (s *Service) stepOf(rotation *v1alpha1.KeyRotation) (func(context.Context) error, *field.Error) {
	grace := cmp.Or(time.Duration(rotation.GraceSeconds)*time.Second, keyring.Grace)
	if rotation.GraceSeconds != 0 && (rotation.Step != v1alpha1.NewEncryptionKey || grace < keyring.ShortestGrace || grace > longestGrace) {
		why := fmt.Sprintf("is for a new encryption key only, and must be between %s and %s", keyring.ShortestGrace, longestGrace)
		return nil, field.Invalid(field.NewPath("graceSeconds"), rotation.GraceSeconds, why)
	}
	switch rotation.Step {
	case v1alpha1.NewAuthority:
		return s.Keys.RotateAuthority, nil
	case v1alpha1.RetireAuthority:
		return s.Keys.RetireAuthority, nil
	case v1alpha1.NewEncryptionKey:
		return func(ctx context.Context) error {
			defer s.wake() // A write that seems to have failed may have gone through.
			return s.Keys.RotateEncryption(ctx, grace)
		}, nil
	}
	return nil, field.NotSupported(field.NewPath("step"), rotation.Step, []v1alpha1.RotationStep{v1alpha1.NewAuthority, v1alpha1.RetireAuthority, v1alpha1.NewEncryptionKey})
}
