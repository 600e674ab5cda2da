package deliver

import (
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/merge"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/phrase"
)

var (
	job         = schema.GroupKind{Group: "batch", Kind: "Job"}
	labels      = []string{"metadata", "labels"}
	annotations = []string{"metadata", "annotations"}
)

func (a *attempt) apply(ctx context.Context) error {
	a.removed = false
	if err := a.applyManifest(ctx); err != nil {
		return err
	}
	if a.method = a.Method; a.Rules.Receipt {
		return a.itemize(ctx)
	}
	return nil
}

func (a *attempt) applyManifest(ctx context.Context) error {
	switch {
	case a.how.Finished, a.final.Finished && (a.live == nil || a.live.Deleting()):
		return nil
	case a.Manifest == nil:
		return held(a.Hold)
	case a.live == nil && a.GroupKind() == job && a.uid != "" && a.uid != a.seenOff:
		return waiting("the copy went unseen and may have finished, so it is not run again; make the Job anew if it should be")
	case a.live == nil:
		return a.create(ctx)
	case a.live.Deleting():
		return waiting("the object there is being deleted")
	case a.exempt() && (a.GroupKind() != kind.Namespace || a.marked() || a.Adopt):
		return refused{Exempt, "the object there " + atoll.Exempt + "; remove the label to have it managed"}
	}
	current := a.live.Annotations[atoll.DigestAnnotation] == a.Manifest.Digest
	if current && !a.contested && a.method == a.Method && a.settled != nil && a.settled.SameContent(&a.live.Meta) {
		return nil
	}

	live, err := a.decodeLive()
	if err != nil {
		return err
	}
	want, err := object.Decode(a.Manifest.JSON)
	if err != nil {
		return err
	}
	if err := a.retain(ctx, want, live); err != nil {
		return err
	}

	if !a.marked() || a.live.UID != a.uid && !markedByUs(live) {
		return a.meetStranger(ctx, live, want)
	}
	a.uid = a.live.UID
	switch {
	case a.how.CreateOnly:
		return a.send(ctx, nil)
	case current:
		return a.repair(ctx, live, want)
	case a.how.Manager != "":
		return a.applyServerSide(ctx, live, want, a.how.Ignored)
	}
	return a.send(ctx, merge.Patch(live, a.how.unset(merge.Merge(live, want, merge.Update).Tree)))
}

// create never overwrites, so it cannot take an object that is not ours.
func (a *attempt) create(ctx context.Context) error {
	if a.awaits != nil && a.Hold == "" {
		return lacking("waiting for " + a.awaits.String())
	}
	repairing := a.settled != nil && (a.how.CreateOnly || a.settled.Annotations[atoll.DigestAnnotation] == a.Manifest.Digest)
	if repairing {
		if err := a.fight.permit(a.now, "someone keeps deleting the copy"); err != nil {
			return err
		}
	}
	return a.write(func() error {
		// Should the answer be lost, the new copy must not look like a stranger.
		a.uid = ""
		reply, err := a.sendFirst(ctx)
		if apierrors.IsNotFound(err) {
			return lacking(a.explain(err))
		}
		if err != nil {
			return err
		}
		a.see(reply.Object)
		a.settle(reply)
		a.replicas, a.contested = nil, false
		if repairing {
			a.fight.round(a.now)
		}
		return nil
	})
}

func (a *attempt) repair(ctx context.Context, live, want object.Tree) error {
	spared := slices.Concat(a.how.Ignored, a.how.Yielded)
	merged := merge.Merge(live, spare(live, want, spared), merge.Repair)
	patch := merge.Patch(live, a.how.unset(merged.Tree))
	if patch == nil {
		a.settled = new(a.live.Meta)
		return nil
	}
	rival := "someone"
	if len(merged.Rivals) > 0 {
		rival = "field manager " + phrase.List(merged.Rivals)
	}
	if err := a.fight.permit(a.now, rival+" keeps changing "+patch[len(patch)-1].Path); err != nil {
		return err
	}
	before := a.live.ResourceVersion
	var err error
	if a.how.Manager != "" {
		err = a.applyServerSide(ctx, live, want, spared)
	} else {
		err = a.send(ctx, patch)
	}
	// A write that changed nothing was no repair: the member just spells the value its own way.
	if err == nil && a.live.ResourceVersion != before {
		a.fight.round(a.now)
	}
	return err
}

func (a *attempt) send(ctx context.Context, patch []merge.Operation) error {
	if patch == nil {
		a.uid, a.settled = a.live.UID, new(a.live.Meta)
		return nil
	}
	reply, err := a.patch(ctx, patch)
	if err == nil {
		a.settle(reply)
	}
	return err
}

// settle accepts whatever the member made of a write, so that a webhook cannot start a fight.
func (a *attempt) settle(reply mirror.Reply) {
	a.uid, a.settled, a.warning = reply.UID, new(reply.Meta), ""
	dropped := slices.DeleteFunc(reply.Warnings, func(warning string) bool { return !strings.HasPrefix(warning, "unknown field ") })
	if len(dropped) > 0 {
		a.warning = phrase.Quote("the member dropped what it does not know: " + phrase.List(dropped))
	}
}
