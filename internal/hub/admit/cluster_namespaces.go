package admit

import (
	"context"
	"errors"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apiserver/pkg/admission"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/internal/source/manifestwork"
)

var errClusterNamespace = errors.New("it holds the ManifestWorks of the cluster of that name; unjoin the cluster first")

// guardClusterNamespaces keeps a user's namespace from passing for a cluster's, and a cluster's from taking its works along.
type guardClusterNamespaces struct {
	onChanges
	*steps
}

// Admit covers subresources too, since those of a Namespace can change its labels.
func (guardClusterNamespaces) Admit(_ context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	written, ok := a.GetObject().(metav1.Object)
	if !ok || !isNamespace(a) || byEngine(a) {
		return nil
	}
	kept := maps.Clone(written.GetLabels())
	delete(kept, atoll.ClusterNamespaceLabel)
	if stored, ok := a.GetOldObject().(metav1.Object); ok && manifestwork.IsClusterNamespace(stored.GetLabels()) {
		kept = labels.Merge(kept, labels.Set{atoll.ClusterNamespaceLabel: "true", atoll.OnHubLabel: atoll.OnHubOnly})
	}
	written.SetLabels(kept)
	return nil
}

func (g guardClusterNamespaces) Validate(ctx context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	stored, ok := a.GetOldObject().(metav1.Object)
	if !ok || a.GetOperation() != admission.Delete || !isNamespace(a) ||
		!manifestwork.IsClusterNamespace(stored.GetLabels()) || stored.GetDeletionTimestamp() != nil {
		return nil
	}
	joined, err := g.Works.Joined(ctx, stored.GetName())
	if joined {
		return apierrors.NewForbidden(a.GetResource().GroupResource(), stored.GetName(), errClusterNamespace)
	}
	return err
}
