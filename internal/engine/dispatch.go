package engine

import (
	"cmp"
	"time"

	"k8s.io/utils/ptr"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
)

// Why a copy is left as it is.
const (
	holdSuspended = "waiting, because dispatching is suspended"
	holdOccupied  = "waiting for the objects in it to be removed"
)

// holdReasons are for the holds that programs tell apart.
var holdReasons = map[string]deliver.Reason{
	atoll.Paused: deliver.Paused, holdNever: deliver.KeptForGood, holdSibling: deliver.KeptForWorkload, holdUsed: deliver.KeptForWorkload,
}

// dispatch gives each member its orders for the copies in the ledger, and returns their state.
func (p *pass) dispatch() []Copy {
	copies := make([]Copy, 0, len(p.tailored))
	for ref, entry := range p.record.Ledger.All() {
		copies = append(copies, Copy{
			Cluster: entry.Cluster, Entry: entry, Want: p.want(ref, entry, p.tailored[len(copies)]), Remark: p.remarks[entry.Cluster],
			Away: p.fleet.peers[entry.Cluster].state.Conn == nil,
		})
	}
	// A pass costs as much as the ledger is long, so one for each report would cost its square.
	p.newsPause = time.Duration(len(copies)/32) * 4 * time.Millisecond

	// Grow before shrinking: the wanted copies say whether the others may go.
	p.sendWanted(copies)
	progress, listed := p.progress(copies), listedClusters(copies)
	for i := range copies {
		if c := &copies[i]; c.Want.Action.Removes() {
			p.sendRemoval(c, progress, listed)
		}
	}
	if p.grown = progress.large > 0 && progress.grown && p.intent.Frozen == ""; p.grown {
		p.Wake(queue.Routine, p.key)
	}
	if p.staging != nil {
		p.markHeld(copies)
	}
	return copies
}

func (p *pass) sendWanted(copies []Copy) {
	purging := p.purging(copies)
	// The order of kinds is each cluster's own, so that a slow one delays no other.
	tiers := map[string]tier{}
	for _, c := range p.inTiers(copies) {
		tier := tiers[c.Cluster]
		if purging {
			c.Want.Hold = cmp.Or(c.Want.Hold, holdDirectly)
		}
		if !tier.delays(p, c) {
			p.send(c)
		}
		if tier.note(c); len(p.intent.Handling) > 1 {
			tiers[c.Cluster] = tier
		}
	}
}

// sendRemoval sends it with whatever holds it, or not at all while it is too early to tell.
func (p *pass) sendRemoval(c *Copy, wanted progress, listed map[string]bool) {
	if moved := !p.record.Deleted && !p.record.Wants(c.Cluster); c.Want.Hold == "" && moved && p.fleet.stays(c.Cluster) {
		c.Want.Hold = p.holdOld(c, wanted)
	}
	if c.Entry.Guarded() {
		c.Want.Hold = holdGuarded(c.Entry.Deselected)
	}
	undecided := c.Entry.Deselected != nil || p.spare(c)
	if undecided && c.Want.Hold == "" || c.Want.Rules.Receipt && listed[c.Cluster] {
		_, last := p.fleet.peers[c.Cluster].deliverer.Report(c.Want.Key())
		c.Report = deliver.Report{Phase: deliver.Working, Present: last.Present, Seen: last.Seen}
		return
	}
	p.send(c)
}

func (p *pass) send(c *Copy) {
	if p.halted && c.Want.Action != deliver.Observe {
		c.Want.Hold = cmp.Or(c.Want.Hold, atoll.Paused)
	}
	if p.awaitsNeeds(c) {
		c.Phase = deliver.Working
		return
	}
	past := deliver.Past{
		UID: c.Entry.UID, Final: ptr.Deref(c.Entry.Final, kind.Observation{}),
		Unsent: p.record != p.before && (p.before == nil || p.before.Ledger.Find(c.Want.Key(), c.Cluster) == nil),
	}
	if c.Report = p.order(c, past); c.Phase == deliver.Stuck && c.Reason == deliver.Other && c.Message == c.Want.Hold {
		c.Reason = holdReasons[c.Want.Hold]
	}
}

// want is what should become of one copy, moves aside.
func (p *pass) want(ref object.Ref, entry *binding.Copy, t *tailored) deliver.Want {
	record, member, intent := p.record, p.fleet.peers[entry.Cluster], p.staging.at(entry.Cluster, p.intent)
	at, handling := slot{ref.Key(), entry.Cluster}, intent.Handling[ref.Key()]
	want := deliver.Want{Ref: ref, Action: deliver.Delete, Method: handling.Method, Executor: intent.Rules.Executor}
	if base := intent.manifest(at.object); base != nil {
		want.Ref, want.Rules = base.Ref, base.Rules
	} else {
		want.Rules = kind.Of(ref.GroupKind())
	}
	if p.intent.Blocked || !entry.Attached && !record.Requires(entry.Cluster) {
		want.Hold = p.intent.Frozen
	}
	if record.Rules.Suspended(entry.Cluster) {
		want.Hold = holdSuspended
	}
	if p.staging != nil && p.staging.posts[entry.Cluster].Unsure {
		want.Hold = cmp.Or(want.Hold, holdUnsure)
	}

	// Only a copy that the record wants is tailored.
	moved := t == nil && !record.Deleted && !record.Wants(entry.Cluster)
	switch wanted := t != nil; {
	case entry.Watched:
		want.Action, want.Show, want.Hold = deliver.Observe, true, ""
	case member.leaving:
		// Unjoining overrules every hold, or it could never end.
		want.Hold = ""
		if !member.purge || record.Rules.Preserve || want.Rules.HoldsData || entry.Keep || entry.Orphan || p.demand.preserve {
			want.Action = deliver.Release
		}
	case wanted && handling.Watch:
		want.Action = deliver.Release
	case wanted || handling.Hold != "" && record.Wants(entry.Cluster):
		t = cmp.Or(t, untailored)
		want.Action, want.Manifest, want.Hold = deliver.Apply, t.manifest, cmp.Or(want.Hold, handling.Hold, t.failure)
		want.Show, want.Adopt = handling.Show, record.Rules.Adopt || handling.Adopt
	case entry.Keep, entry.Orphan, record.Deleted && record.Rules.Preserve, moved && want.Rules.HoldsData,
		p.early(at) && intent.Orphans != nil && intent.Orphans(ref):
		want.Action = deliver.Release
	}
	if want.Rules.Receipt {
		asReceipt(&want)
	}
	want.SpareData = want.Action == deliver.Delete && moved
	return want
}
