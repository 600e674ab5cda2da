package admit

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/klog/v2"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/internal/registry"
)

// guardDefinitions refuses the changes to a CustomResourceDefinition that would harm what is placed.
type guardDefinitions struct {
	onChanges
	*steps
}

func (g guardDefinitions) Validate(ctx context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	written, _ := a.GetObject().(*apiextensions.CustomResourceDefinition)
	stored, _ := a.GetOldObject().(*apiextensions.CustomResourceDefinition)
	var err error
	switch {
	case written != nil && servedNatively(written):
		err = fmt.Errorf("the hub serves %s itself, so its kinds need no definition", written.Spec.Group)
	case stored == nil:
	case written == nil:
		err = g.unplaced(ctx, stored, "deleting it would delete %s from the members; delete its objects first")
	case !slices.ContainsFunc(written.Spec.Versions, func(v apiextensions.CustomResourceDefinitionVersion) bool { return v.Served }):
		err = g.unplaced(ctx, stored, "with no version served, the hub would lose sight of %s; delete its objects first")
	case convertsByWebhook(written) && storageVersion(written) != storageVersion(stored):
		err = g.unplaced(ctx, stored, "the hub calls no conversion webhook, so %s would reach the members unconverted; keep the storage version")
	}
	if err != nil {
		return apierrors.NewForbidden(a.GetResource().GroupResource(), a.GetName(), err)
	}
	return nil
}

// unplaced fails with the complaint if any object of the definition is claimed and not deleted.
func (g guardDefinitions) unplaced(ctx context.Context, crd *apiextensions.CustomResourceDefinition, complaint string) error {
	client := g.Client()
	if client == nil {
		return errStarting
	}
	for _, version := range crd.Spec.Versions {
		resource := schema.GroupVersionResource{Group: crd.Spec.Group, Version: version.Name, Resource: crd.Spec.Names.Plural}
		list, err := client.Resource(resource).List(ctx, metav1.ListOptions{})
		if apierrors.IsNotFound(err) {
			continue
		}
		if err != nil {
			return fmt.Errorf("cannot tell whether its objects are placed: %w", err)
		}
		for _, item := range list.Items {
			if item.GetDeletionTimestamp() == nil && slices.Contains(item.GetFinalizers(), atoll.Finalizer) {
				return fmt.Errorf(complaint, crd.Spec.Names.Kind+" "+klog.KObj(&item).String())
			}
		}
		break
	}
	return nil
}

func servedNatively(crd *apiextensions.CustomResourceDefinition) bool {
	return slices.ContainsFunc(crd.Spec.Versions, func(v apiextensions.CustomResourceDefinitionVersion) bool {
		return registry.Serves(schema.GroupVersion{Group: crd.Spec.Group, Version: v.Name})
	})
}

func convertsByWebhook(crd *apiextensions.CustomResourceDefinition) bool {
	return crd.Spec.Conversion != nil && crd.Spec.Conversion.Strategy == apiextensions.WebhookConverter
}

func storageVersion(crd *apiextensions.CustomResourceDefinition) string {
	version, _ := apiextensions.GetCRDStorageVersion(crd)
	return version
}
