package deliver

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/merge"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
)

// rereads is how often one attempt starts over because the object changed under it.
const rereads = 3

// memory is what one attempt leaves for the next.
type memory struct {
	// uid is that of the copy that is known to be ours.
	uid types.UID
	// unsent holds until the first write: there can be no copy of ours to look for.
	unsent bool
	// removed says that the member accepted a delete or a release of the copy.
	removed bool
	// settled is the copy as it was when it last matched its manifest. It must not point into an Object, and keep its JSON.
	settled *object.Meta
	// method is the one under which it did.
	method *Method
	// warning is what the member had to say about that manifest.
	warning string
	// final is set once the copy has run to its end, after which it is never made again.
	final kind.Observation
	// seenOff is the UID of the last copy whose end was seen.
	seenOff types.UID
	// replicas is the count that the hub last asked for, or -1 for none, and contested says that
	// it asks for another now while an autoscaler has the field.
	replicas  *int64
	contested bool
	failure   *failure
	fight     fight
	clearance *clearance
	shown     *shown
}

// attempt is one pass at a want: look at the member, write what is needed, and report.
type attempt struct {
	Want
	// how is the Method, or the usual one.
	how Method
	*memory
	mark   string
	now    time.Time
	client mirror.Client
	mirror *mirror.Mirror
	// departed is the Deliverer's.
	departed *sync.Map
	// awaits is a Namespace or a CRD that must arrive first.
	awaits *object.Key

	// live is the member's object as last seen, or nil. It need not be ours.
	live  *object.Object
	wrote bool
}

// result is what an attempt came to. A report in phase Unknown leaves the last one standing.
type result struct {
	report         Report
	retry          time.Duration
	recheck        bool
	lacksContainer bool
}

func (a *attempt) run(ctx context.Context) result {
	var err error
	a.live, err = a.mirror.Get(a.Namespace, a.Name)
	switch {
	case errors.Is(err, mirror.ErrCold):
		return result{}
	case apierrors.IsNotFound(err) && a.Action.Removes():
		return a.judge(a.removeAtAnotherVersion(ctx))
	case err != nil:
		return a.blind(err)
	}

	a.seeOff()
	if !a.Action.Removes() {
		// An executor that is refused learns nothing of the object.
		if err := a.authorize(ctx); err != nil {
			return a.judge(err)
		}
	}
	r := a.judge(a.converge(ctx))
	a.describe(&r.report)
	r.report.Repairs = a.fight.repairs
	if a.contested && r.retry == 0 {
		r.retry = lastRetry
	}
	// A definition that has just been established adds to what the member serves.
	r.recheck = r.recheck || a.GroupKind() == kind.CRD && r.report.Phase == Done
	return r
}

// seeOff takes note of how our copy ended, if the watch saw it go.
func (a *attempt) seeOff() {
	gone, _ := a.departed.LoadAndDelete(a.Key())
	if last, ok := gone.(*object.Object); ok && last.UID == a.uid && a.Action == Apply {
		if seen := a.Rules.Observe(last.Unpacked()); seen.Finished {
			a.final = seen
		}
		a.seenOff = last.UID
	}
}

func (a *attempt) converge(ctx context.Context) error {
	if a.Action == Observe {
		// Should the object become ours again, nothing of an earlier copy holds for it.
		*a.memory = memory{clearance: a.clearance, shown: a.shown}
		return nil
	}
	step := a.apply
	if a.Action.Removes() {
		step = a.remove
	}
	// The watch shows marked objects only, and lags: its silence proves no absence.
	trustsAbsence := a.unsent && a.Action == Apply || a.removed && a.Action.Removes()
	if a.live == nil && !trustsAbsence {
		if err := a.reread(ctx); err != nil {
			return err
		}
	}
	for try := 0; ; try++ {
		err := step(ctx)
		if try == rereads || !a.wrote || !mayBeStale(err) {
			return err
		}
		before := a.live
		if err := a.reread(ctx); err != nil {
			return err
		}
		if before == a.live || before != nil && a.live != nil && before.ResourceVersion == a.live.ResourceVersion {
			return err
		}
	}
}

// mayBeStale includes Invalid, which is how a server reports a failed test in a JSON patch.
func mayBeStale(err error) bool {
	return apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err) || apierrors.IsNotFound(err) || apierrors.IsInvalid(err)
}

func (a *attempt) reread(ctx context.Context) error {
	live, err := a.client.Get(ctx, a.Ref)
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	a.see(live)
	return nil
}

func (a *attempt) see(live *object.Object) {
	if a.live = live; live != nil && a.marked() && a.mirror != nil {
		a.mirror.Offer(live)
	}
}

// marked needs both marks, since controllers copy labels or annotations to what they derive.
func (a *attempt) marked() bool {
	return a.live.Labels[atoll.HubLabel] == a.mark && a.live.Annotations[atoll.DigestAnnotation] != ""
}

// exempt reports whether the member has asked, in KubeFed's way, for the object to be left alone.
func (a *attempt) exempt() bool {
	return a.live.Labels["kubefed.io/managed"] == "false"
}

// markedByUs tells a copy that Atoll made from one that somebody re-created from an export.
func markedByUs(live object.Tree) bool {
	return slices.ContainsFunc(object.Owners(live), func(owner object.Owner) bool { return merge.OwnsMark(owner) && merge.Ours(owner) })
}

// write is the one gate through which every change to the member passes.
func (a *attempt) write(send func() error) error {
	if a.Hold != "" {
		return held(a.Hold)
	}
	if a.failure.stands(a) {
		return a.failure.err
	}
	a.unsent, a.wrote = false, true
	return send()
}

func (a *attempt) patch(ctx context.Context, patch []merge.Operation) (mirror.Reply, error) {
	var reply mirror.Reply
	err := a.write(func() (err error) {
		if reply, err = a.client.Patch(ctx, a.Ref, "", types.JSONPatchType, patch); err == nil {
			a.see(reply.Object)
		}
		return err
	})
	return reply, err
}
