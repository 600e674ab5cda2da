package insight

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"atoll.dev/atoll/api/karmada/apps"
	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/api/kubefed/core"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/rollout"
	"atoll.dev/atoll/internal/rollout/watch"
)

// longAgo is when a plan's deletions were asked for, so that whatever lingers after one has gone.
const longAgo = "2000-01-01T00:00:00Z"

var clusters = schema.GroupKind{Group: cluster.GroupVersion.Group, Kind: "Cluster"}

// unforeseen are the kinds that act through controllers other than the engine, with what those do.
var unforeseen = map[schema.GroupKind]string{
	{Group: policy.GroupVersion.Group, Kind: "ClusterTaintPolicy"}: "The taints that a ClusterTaintPolicy sets or lifts",
	{Group: apps.GroupVersion.Group, Kind: "WorkloadRebalancer"}:   "The moves that a WorkloadRebalancer asks for",
	{Group: core.GroupVersion.Group, Kind: "KubeFedCluster"}:       "The changes that a KubeFedCluster makes to its Cluster",
	{Group: "multicluster.x-k8s.io", Kind: "ServiceExport"}:        "The imports that follow from a ServiceExport",
}

// enact makes one write in the draft, with all that the hub's own controllers would add.
func (p *planner) enact(ctx context.Context, w *write) (err error) {
	if what, found := unforeseen[w.ref.GroupKind()]; found {
		p.note("%s are not part of a plan.", what)
	}
	if p.spec.Delete {
		err = p.remove(ctx, w.ref)
	} else {
		err = p.put(w)
	}
	switch {
	case err != nil:
	case w.ref.GroupKind() == clusters:
		err = p.editCluster(ctx, w.ref)
	case slices.Contains(watch.Kinds, w.ref.Resource):
		err = p.editRolloutPolicy(w)
	}
	return err
}

func (p *planner) editRolloutPolicy(w *write) (err error) {
	var next *rollout.Policy
	if !p.spec.Delete {
		if next, err = watch.Read(w.result); err != nil {
			return err
		}
	}
	p.fork.SetRolloutPolicy(w.ref.Key(), next)
	return nil
}

// put leaves the dry run's result as it is, unless the writes before it make a difference to its admission.
func (p *planner) put(w *write) error {
	var stored metav1.Object
	if w.stored != nil {
		stored = metadataOf(w.stored)
	}
	written := metadataOf(w.result)
	p.fork.Readmit(w.ref.Resource, written, stored)
	isDefinition := w.ref.GroupKind() == kind.CRD
	if !isDefinition && maps.Equal(written.Labels, w.result.Labels) && maps.Equal(written.Annotations, w.result.Annotations) &&
		slices.Equal(written.Finalizers, w.result.Finalizers) {
		return p.draft.Put(w.ref.Resource, w.result)
	}

	tree, err := object.Decode(w.result.JSON)
	if err != nil {
		return err
	}
	edited := unstructured.Unstructured{Object: tree}
	edited.SetLabels(written.Labels)
	edited.SetAnnotations(written.Annotations)
	edited.SetFinalizers(written.Finalizers)
	if isDefinition {
		object.Set(tree, object.At[any](tree, "spec", "names"), "status", "acceptedNames")
	}
	o, err := parse(tree)
	if err != nil {
		return err
	}
	return p.draft.Put(w.ref.Resource, o)
}

// metadataOf returns a copy of what admission goes by.
func metadataOf(o *object.Object) *metav1.ObjectMeta {
	m := &metav1.ObjectMeta{
		Namespace: o.Namespace, Name: o.Name, Labels: maps.Clone(o.Labels), Annotations: maps.Clone(o.Annotations), Finalizers: slices.Clone(o.Finalizers),
	}
	if o.Deleting() {
		m.DeletionTimestamp = &metav1.Time{}
	}
	return m
}

func (p *planner) remove(ctx context.Context, ref object.Ref) error {
	refs := []object.Ref{ref}
	if ref.GroupKind() == kind.Namespace {
		refs = append(refs, p.draft.Within(ref.Name)...)
	}
	for _, ref := range refs {
		_, err := p.draft.Client().Patch(ctx, ref, "", types.MergePatchType, object.Tree{"metadata": object.Tree{"deletionTimestamp": longAgo}})
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}

func (p *planner) editCluster(ctx context.Context, ref object.Ref) error {
	planned, err := p.draft.Client().Get(ctx, ref)
	if err != nil {
		return err
	}
	c := &cluster.Cluster{}
	if err := json.Unmarshal(planned.JSON, c); err != nil {
		return err
	}
	if !p.fork.EditMember(ref.Name, func(s *member.State) *member.State { return s.Edited(c) }) {
		p.note("What a new cluster gets depends on its health, APIs and room, so %s is not part of the plan.", ref.Name)
	}
	return nil
}
