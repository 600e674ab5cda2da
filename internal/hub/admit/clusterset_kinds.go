package admit

import (
	"context"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/warning"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"atoll.dev/atoll/api/atoll"
)

// keepClusterSetKinds lets an older definition of ServiceExport or ServiceImport be applied over
// the hub's, to no effect. Karmada's users have one among their manifests, which would otherwise fail.
type keepClusterSetKinds struct{}

func (keepClusterSetKinds) Handles(operation admission.Operation) bool {
	return operation == admission.Update
}

func (keepClusterSetKinds) Admit(ctx context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	written, _ := a.GetObject().(*apiextensions.CustomResourceDefinition)
	stored, _ := a.GetOldObject().(*apiextensions.CustomResourceDefinition)
	if written == nil || stored == nil || stored.Spec.Group != mcs.GroupName || stored.Labels[atoll.DerivedLabel] == "" {
		return nil
	}
	dropped := func(v apiextensions.CustomResourceDefinitionVersion) bool {
		return v.Served && !apiextensions.HasServedCRDVersion(written, v.Name)
	}
	if slices.ContainsFunc(stored.Spec.Versions, dropped) {
		written.Spec, written.Labels = *stored.Spec.DeepCopy(), labels.Merge(written.Labels, stored.Labels)
		warning.AddWarning(ctx, "", "the hub keeps its own definition of "+stored.Spec.Names.Kind+", which has more versions, and installs it on the members; this one is not needed")
	}
	return nil
}
