package handover

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"atoll.dev/atoll/api/karmada/policy"
)

const (
	// adoptManager owns the request. So withdrawing it spares a user's own annotation,
	// and a later run knows a request that a killed one left.
	adoptManager = "atoll-adopt"
	// echoAnnotation rides on the request for a Namespace, whose copies read as applied whether or not
	// they are adopted. It changes the manifest, so they read so again only once they have been written.
	echoAnnotation = "adoption.atoll.dev/requested"
)

// ask requests that the hub take over the template's copies.
func (t *template) ask(ctx context.Context, dryRun bool) error {
	if t.Annotations[policy.ConflictResolutionAnnotation] == "abort" {
		return errors.New("its annotation " + policy.ConflictResolutionAnnotation + " says abort; remove that")
	}
	request := map[string]string{policy.ConflictResolutionAnnotation: "overwrite"}
	if t.isNamespace() {
		request[echoAnnotation] = "true"
	}
	return t.apply(ctx, request, dryRun)
}

func (t *template) withdraw(ctx context.Context) error {
	// A conflict is with the UID, so the template is gone either way.
	if err := t.apply(ctx, nil, false); !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		return err
	}
	return nil
}

// asked reports whether a request stands on the template.
func (t *template) asked() bool {
	return slices.ContainsFunc(t.ManagedFields, func(e metav1.ManagedFieldsEntry) bool { return e.Manager == adoptManager })
}

func (t *template) apply(ctx context.Context, annotations map[string]string, dryRun bool) error {
	// The UID keeps the apply from creating a template that has been deleted.
	body, err := json.Marshal(metav1.PartialObjectMetadata{
		TypeMeta:   t.TypeMeta,
		ObjectMeta: metav1.ObjectMeta{Name: t.Name, UID: t.UID, Annotations: annotations},
	})
	if err != nil {
		return err
	}
	options := metav1.PatchOptions{FieldManager: adoptManager}
	if dryRun {
		options.DryRun = []string{metav1.DryRunAll}
	}
	_, err = t.client.Patch(ctx, t.Name, types.ApplyPatchType, body, options)
	return err
}
