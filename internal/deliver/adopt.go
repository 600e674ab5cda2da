package deliver

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/merge"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/render"
)

// noDigest marks a copy that was taken over as it was.
const noDigest = "none"

var serviceImport = schema.GroupKind{Group: "multicluster.x-k8s.io", Kind: "ServiceImport"}

func (a *attempt) meetStranger(ctx context.Context, live, want object.Tree) error {
	a.unsent = false
	switch {
	case a.GroupKind() == kind.Namespace && !a.Adopt, a.isDerivedTwin(want):
		// It is used as it is.
		a.uid, a.settled = "", nil
		return nil
	case a.Adopt:
		if a.settled != nil {
			if err := a.fight.permit(a.now, "someone keeps taking the copy over"); err != nil {
				return err
			}
			defer a.fight.round(a.now)
		}
		return a.adopt(ctx, live, want)
	}
	a.uid = ""
	return refused{Stranger, "an object of that name exists and is not this hub's; " + atoll.StrangerAdvice}
}

// isDerivedTwin reports whether the cluster set already keeps what a source asks for, so that the two do not fight.
func (a *attempt) isDerivedTwin(want object.Tree) bool {
	_, derived := a.live.Labels[atoll.DerivedLabel]
	return derived && object.At[object.Tree](want, labels...)[atoll.DerivedLabel] == nil && (a.GroupKind() == kind.CRD || a.GroupKind() == serviceImport)
}

func (a *attempt) adopt(ctx context.Context, live, want object.Tree) error {
	if !a.how.CreateOnly && a.how.Manager == "" {
		target := a.how.unset(merge.Merge(merge.Inherit(live, want), want, merge.Update).Tree)
		return a.send(ctx, merge.Patch(live, withoutPeers(target)))
	}

	// These methods leave the fields of earlier authors alone, so only the marks change hands.
	target := withoutPeers(live)
	object.Set(target, a.mark, "metadata", "labels", atoll.HubLabel)
	object.Set(target, noDigest, "metadata", "annotations", atoll.DigestAnnotation)
	if err := a.send(ctx, merge.Patch(live, target)); err != nil || a.how.CreateOnly {
		return err
	}
	live, err := a.decodeLive()
	if err != nil {
		return err
	}
	return a.applyServerSide(ctx, live, want, a.how.Ignored)
}

// withoutPeers returns an object without whatever would let its former hub delete it.
func withoutPeers(tree object.Tree) object.Tree {
	tree = merge.Detach(tree)
	for _, group := range [][]string{labels, annotations} {
		maps.DeleteFunc(object.At[object.Tree](tree, group...), func(key string, _ any) bool { return render.IsPeerMark(key) })
	}
	if owners := object.At[[]any](tree, "metadata", "ownerReferences"); owners != nil {
		object.Set(tree, slices.DeleteFunc(slices.Clone(owners), func(owner any) bool {
			fields, _ := owner.(object.Tree)
			return fields["kind"] == "AppliedManifestWork"
		}), "metadata", "ownerReferences")
	}
	return tree
}
