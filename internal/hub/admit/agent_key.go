package admit

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apiserver/pkg/admission"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/karmada/cluster"
)

// keepAgentKey undoes what anyone but the hub writes about an agent's key. So replacing a Cluster
// does not lock its agent out, and making one again from an export does not let the old agent back in.
type keepAgentKey struct{ onWrites }

func (keepAgentKey) Admit(_ context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	written, ok := a.GetObject().(metav1.Object)
	if !ok || a.GetResource() != cluster.GroupVersion.WithResource("clusters") || byEngine(a) {
		return nil
	}
	delete(written.GetAnnotations(), atoll.AgentKeyAnnotation)
	if stored, ok := a.GetOldObject().(metav1.Object); ok {
		if key := stored.GetAnnotations()[atoll.AgentKeyAnnotation]; key != "" {
			written.SetAnnotations(labels.Merge(written.GetAnnotations(), labels.Set{atoll.AgentKeyAnnotation: key}))
		}
	}
	return nil
}
