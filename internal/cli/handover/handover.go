// Package handover passes the copies of some objects to a hub, or from it.
//
// It only annotates templates, with the caller's rights, and then follows their placement summaries.
// The hub does the rest, so a run that was interrupted can be made again.
package handover

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/hubclient"
	"atoll.dev/atoll/internal/object"
)

// A Request chooses objects, and says how they are handed over.
type Request struct {
	// Named objects are chosen if there are any, and otherwise all that match Selector.
	Named    []hubclient.Subject
	Selector string
	// Namespace is where they are, unless AllNamespaces adds all others and cluster-wide objects.
	Namespace     string
	AllNamespaces bool
	// Strays chooses among the member objects that a restored hub has no record of, on Cluster if that is set.
	Strays  bool
	Cluster string
	// AcceptShares lets divided workloads be adopted.
	AcceptShares bool
	DryRun       bool
	// Timeout bounds each wait for the members.
	Timeout time.Duration
}

// An Outcome is what became of one copy, or with the cluster "-" of a whole object.
type Outcome struct {
	Object        object.Key
	Cluster, Text string
	Failed        bool
}

// Adopt has the hub take over the objects on members that have the chosen objects' names.
func Adopt(ctx context.Context, hub *hubclient.Client, request Request) ([]Outcome, error) {
	h := &handover{Request: request, hub: hub, adopting: true}
	return h.run(ctx, h.adopt)
}

// Release has the hub let go of the chosen objects' copies.
func Release(ctx context.Context, hub *hubclient.Client, request Request) ([]Outcome, error) {
	h := &handover{Request: request, hub: hub}
	return h.run(ctx, h.release)
}

type handover struct {
	Request
	hub       *hubclient.Client
	adopting  bool
	templates []*template
	// surveyed has every summary in the templates' namespaces as last read, by the UID of its source.
	surveyed map[types.UID]*v1alpha1.Summary
}

func (h *handover) run(ctx context.Context, templates func(context.Context) ([]Outcome, error)) ([]Outcome, error) {
	if h.Strays {
		return h.handOverStrays(ctx)
	}
	err := h.find(ctx)
	if err == nil {
		return templates(ctx)
	}
	// A name that the hub lacks can only be that of a stray, so the user need not say so.
	if _, lacking := errors.AsType[hubclient.NotOnHub](err); lacking && h.restored(ctx) {
		if outcomes, failure := h.handOverStrays(ctx); failure == nil {
			return outcomes, nil
		}
	}
	return nil, err
}

// A template is one object on the hub whose copies are handed over.
type template struct {
	*metav1.PartialObjectMetadata
	client metadata.ResourceInterface
	// named says that the user asked for this very object, and so expects a word on it.
	named bool
	// placed is as last surveyed, and before as it was when the hub was asked to act. Nil means placed nowhere.
	placed, before *v1alpha1.Summary
	// refusal is why its adoption could not be requested.
	refusal error
}

func namespaceKey(name string) object.Key { return object.Key{Kind: "Namespace", Name: name} }

func (t *template) key() object.Key {
	return object.Key{Group: t.GroupVersionKind().Group, Kind: t.Kind, Namespace: t.Namespace, Name: t.Name}
}

func (t *template) isNamespace() bool { return t.key() == namespaceKey(t.Name) }
func (t *template) held() bool        { return slices.Contains(t.Finalizers, atoll.Finalizer) }
func (t *template) released() bool    { return t.Annotations[atoll.ReleaseAnnotation] == "true" }

// has reports whether any copy has a reason. The template must be placed.
func (t *template) has(reason v1alpha1.CopyReason) bool {
	return slices.ContainsFunc(t.placed.Copies, func(g v1alpha1.CopyGroup) bool { return g.Reason == reason })
}

// setReleased sets or removes the annotation that keeps the hub's hands off a template.
func (t *template) setReleased(ctx context.Context, released bool) error {
	value := "null"
	if released {
		value = `"true"`
	}
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"annotations":{%q:%s}}}`, t.UID, atoll.ReleaseAnnotation, value)
	written, err := t.client.Patch(ctx, t.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	if err != nil {
		return fmt.Errorf("cannot annotate %s: %w", t.key(), err)
	}
	t.ObjectMeta = written.ObjectMeta
	return nil
}
