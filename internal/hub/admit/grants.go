package admit

import (
	"context"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"

	"atoll.dev/atoll/api/atoll"
	api "atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/override"
)

// requireGrants guards the writes by which a tenant could reach what is not its own on a member.
type requireGrants struct {
	onWrites
	*steps
}

func (g requireGrants) Validate(ctx context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	written, stored := a.GetObject(), a.GetOldObject()
	if asksToAdopt(written) && !asksToAdopt(stored) || widensAdoption(specOf(written), specOf(stored)) {
		if err := g.requireGrant(ctx, a, atoll.AdoptVerb, "taking over objects on members"); err != nil {
			return err
		}
	}
	if spec := overridesOf(written); spec != nil && !reflect.DeepEqual(spec, overridesOf(stored)) {
		return g.requireForOverrides(ctx, a, spec)
	}
	if isNamespace(a) && !maps.Equal(memberLabels(written), memberLabels(stored)) {
		return g.requireGrant(ctx, a, atoll.LabelNamespacesVerb, "labelling a Namespace, which members then enforce,")
	}
	return nil
}

// requireForOverrides asks for a grant for each guarded thing that a policy can reach, since
// what overrides write is seen by neither the hub's escalation check nor this one.
func (g requireGrants) requireForOverrides(ctx context.Context, a admission.Attributes, spec *api.OverrideSpec) error {
	act := "an override policy"
	if len(spec.ResourceSelectors) == 0 {
		act += " without resourceSelectors"
	}
	if !override.ContainersOnly(spec) && selects(spec, func(gk schema.GroupKind) bool { return gk.Group == rbacv1.GroupName }) {
		if err := g.requireGrant(ctx, a, atoll.OverrideRBACVerb, act+" that can edit RBAC objects"); err != nil {
			return err
		}
	}
	if a.GetNamespace() == "" && len(override.LabelsEdited(spec)) > 0 && selects(spec, func(gk schema.GroupKind) bool { return gk == kind.Namespace }) {
		return g.requireGrant(ctx, a, atoll.LabelNamespacesVerb, act+" that can label Namespaces")
	}
	return nil
}

func asksToAdopt(obj runtime.Object) bool {
	template, ok := obj.(metav1.Object)
	return ok && template.GetAnnotations()[api.ConflictResolutionAnnotation] == "overwrite"
}

func specOf(obj runtime.Object) *api.PropagationSpec {
	switch p := obj.(type) {
	case *api.PropagationPolicy:
		return &p.Spec
	case *api.ClusterPropagationPolicy:
		return &p.Spec
	}
	return nil
}

// widensAdoption counts any edit to a policy that overwrites, since it may reach further objects.
func widensAdoption(written, stored *api.PropagationSpec) bool {
	return written != nil && written.ConflictResolution == api.ConflictOverwrite && !reflect.DeepEqual(written, stored)
}

func overridesOf(obj runtime.Object) *api.OverrideSpec {
	switch p := obj.(type) {
	case *api.OverridePolicy:
		return &p.Spec
	case *api.ClusterOverridePolicy:
		return &p.Spec
	}
	return nil
}

// selects reports whether an override policy can select an object of a guarded kind.
func selects(spec *api.OverrideSpec, guarded func(schema.GroupKind) bool) bool {
	return len(spec.ResourceSelectors) == 0 || slices.ContainsFunc(spec.ResourceSelectors, func(s api.ResourceSelector) bool {
		return guarded(schema.FromAPIVersionAndKind(s.APIVersion, s.Kind).GroupKind())
	})
}

// memberLabels returns a Namespace's labels, less those that nothing on a member acts on.
func memberLabels(obj runtime.Object) map[string]string {
	namespace, ok := obj.(metav1.Object)
	if !ok {
		return nil
	}
	labels := maps.Clone(namespace.GetLabels())
	maps.DeleteFunc(labels, func(key, value string) bool {
		// Helm labels the namespaces that it creates with their own name.
		return key == corev1.LabelMetadataName || key == "name" && value == namespace.GetName() ||
			key == api.SkipAutoPropagationLabel || key == api.ClusterIDLabel
	})
	return labels
}
