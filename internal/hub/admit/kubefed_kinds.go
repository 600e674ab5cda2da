package admit

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/warning"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/kubefed/core"
	"atoll.dev/atoll/api/kubefed/federated"
	"atoll.dev/atoll/internal/kubefed"
	"atoll.dev/atoll/internal/object"
)

// guardFederatedKinds keeps the definitions of the federated kinds as the hub needs them, and checks their objects.
type guardFederatedKinds struct {
	onChanges
	*steps
}

func federatedDefinition(obj any) *apiextensions.CustomResourceDefinition {
	if crd, ok := obj.(*apiextensions.CustomResourceDefinition); ok && crd.Spec.Group == federated.GroupVersion.Group {
		return crd
	}
	return nil
}

// Admit puts the hub's schema in place of the one written. Those that kubefedctl printed are in
// many repositories, and would have the API server prune the messages from every status.
func (guardFederatedKinds) Admit(ctx context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	crd := federatedDefinition(a.GetObject())
	if crd == nil || a.GetSubresource() != "" {
		return nil
	}
	if len(crd.Spec.Versions) != 1 || crd.Spec.Versions[0].Name != federated.GroupVersion.Version {
		return admission.NewForbidden(a, fmt.Errorf("the hub serves federated kinds at %s only; list no other version", federated.GroupVersion))
	}
	kubefed.KeepOnHub(crd)
	if stored := federatedDefinition(a.GetOldObject()); stored != nil && stored.Annotations[atoll.TargetAnnotation] != "" {
		metav1.SetMetaDataAnnotation(&crd.ObjectMeta, atoll.TargetAnnotation, stored.Annotations[atoll.TargetAnnotation])
	}
	written := crd.Spec
	kind := core.APIResource{Kind: written.Names.Kind, PluralName: written.Names.Plural, Scope: apiextensionsv1.ResourceScope(written.Scope)}
	spec := kubefed.Normalize(kind, written.Names.ShortNames)
	crd.Spec = apiextensions.CustomResourceDefinitionSpec{}
	if err := apiextensionsv1.Convert_v1_CustomResourceDefinitionSpec_To_apiextensions_CustomResourceDefinitionSpec(&spec, &crd.Spec, nil); err != nil {
		return err
	}
	if !equality.Semantic.DeepEqual(crd.Spec, written) {
		warning.AddWarning(ctx, "", "the hub defines federated kinds itself, and keeps its own schema for "+crd.Spec.Names.Kind)
	}
	return nil
}

func (g guardFederatedKinds) Validate(ctx context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	if crd := federatedDefinition(a.GetOldObject()); crd != nil && a.GetOperation() == admission.Delete {
		return g.validateDeletion(ctx, a, crd)
	}
	written, ok := a.GetObject().(*unstructured.Unstructured)
	if !ok || a.GetResource().Group != federated.GroupVersion.Group || a.GetSubresource() != "" {
		return nil
	}
	// A spec that an older release accepted must not keep its finalizer from being removed.
	if stored, ok := a.GetOldObject().(*unstructured.Unstructured); ok && reflect.DeepEqual(stored.Object["spec"], written.Object["spec"]) {
		return nil
	}
	if err := validateFederatedObject(ctx, a, written); err != nil {
		return err
	}
	if enabled, err := g.enabled(ctx, a.GetResource().Resource); err == nil && !enabled {
		warning.AddWarning(ctx, "", fmt.Sprintf("a %s has no effect until a FederatedTypeConfig in namespace %s enables its kind", written.GetKind(), g.KubeFedNamespace))
	}
	return nil
}

func validateFederatedObject(ctx context.Context, a admission.Attributes, written *unstructured.Unstructured) error {
	var obj federated.Object
	obj.Kind, obj.Namespace, obj.Name = written.GetKind(), a.GetNamespace(), written.GetName()
	spec, err := object.Encode(written.Object["spec"])
	if err == nil {
		err = object.Unmarshal(spec, &obj.Spec)
	}
	if err != nil {
		return err
	}
	if errs := obj.Validate(); len(errs) > 0 {
		return apierrors.NewInvalid(a.GetKind().GroupKind(), obj.Name, errs)
	}
	for _, text := range obj.Warnings() {
		warning.AddWarning(ctx, "", text)
	}
	return nil
}

func (g guardFederatedKinds) validateDeletion(ctx context.Context, a admission.Attributes, crd *apiextensions.CustomResourceDefinition) error {
	enabled, err := g.enabled(ctx, crd.Spec.Names.Plural)
	if err != nil || !enabled {
		return err
	}
	why := "a FederatedTypeConfig enables this kind; delete that first"
	if federated.DefaultFor(crd.Spec.Names.Plural) != nil {
		why = "the hub has this kind built in; to turn it off, write a FederatedTypeConfig with propagation Disabled"
	}
	return apierrors.NewForbidden(a.GetResource().GroupResource(), crd.Name, errors.New(why))
}

func (g guardFederatedKinds) enabled(ctx context.Context, plural string) (bool, error) {
	types, err := g.kubeFedTypes()
	if err != nil {
		return false, err
	}
	return types.Enabled(ctx, plural)
}
