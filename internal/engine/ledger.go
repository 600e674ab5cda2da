package engine

import (
	"cmp"
	"slices"
	"time"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/engine/occupancy"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
)

// confirm takes what members reported into the ledger, and drops the copies that have left
// from the outcome too.
func (p *pass) confirm(outcome *Outcome) {
	if !p.hasConfirmations(outcome.Copies) {
		return
	}
	all, i, kept := outcome.Copies, -1, 0
	next := *p.record
	next.Ledger = next.Ledger.Filter(func(_ object.Ref, entry *binding.Copy) bool {
		if i++; p.hasLeft(&all[i]) {
			return false
		}
		p.note(entry, &all[i], p.tailored[i])
		all[kept], p.tailored[kept] = all[i], p.tailored[i]
		all[kept].Entry = entry
		kept++
		return true
	})
	outcome.Copies, p.tailored = slices.Delete(all, kept, len(all)), slices.Delete(p.tailored, kept, len(all))
	p.advance(&next)
	switch {
	case kept == len(all):
	case !next.Deleted:
		// An eviction, or a wait for it, may have ended.
		p.Wake(queue.Routine, p.key)
	case outcome.hasReceipt():
		p.queue.Add(queue.Routine, p.key)
	}
}

// hasConfirmations tries each report on a scratch entry, since most change nothing and a new ledger is costly.
func (p *pass) hasConfirmations(copies []Copy) bool {
	for i := range copies {
		if scratch := *copies[i].Entry; p.hasLeft(&copies[i]) || p.note(&scratch, &copies[i], p.tailored[i]) {
			return true
		}
	}
	return false
}

// note records what a report says of a copy, and reports whether any of it is new.
func (p *pass) note(entry *binding.Copy, c *Copy, t *tailored) (changed bool) {
	if c.UID != "" && c.UID != entry.UID && !entry.Watched {
		// With the wrong UID on record, a restarted hub would let its own copy go.
		p.pressing = p.pressing || entry.UID != ""
		entry.UID, changed = c.UID, true
	}
	if c.Present && c.Seen.Finished && entry.Final == nil && !entry.Watched {
		entry.Final, changed, p.pressing = new(c.Seen), true, true
	}
	// What the old Pods needed can go once none is left, and no rollout could take the cluster back.
	replaced := c.Current() && c.Want.Hold == "" && (c.Seen.Healthy && !c.Seen.Mixed || !c.Seen.Serving) && !p.record.Rollout.UnderWay()
	if t := cmp.Or(t, untailored); replaced && !t.partial && !slices.Equal(entry.Needs, t.needs) {
		entry.Needs, changed, p.pressing = t.needs, true, true
	}

	failover := p.record.Rules.Failover
	if failover != nil && c.Present {
		if p.statuses == nil {
			p.statuses = map[string]string{}
		}
		p.statuses[c.Cluster] = c.Seen.Status
	}
	sick := failover != nil && failover.Application != nil && c.Applied() && c.Want.Rules.JudgesHealth() && !c.Seen.Healthy
	if c.Phase >= deliver.Done && sick == entry.Unhealthy.IsZero() {
		if entry.Unhealthy, changed = (time.Time{}), true; sick {
			entry.Unhealthy = p.now.UTC().Truncate(time.Second).Add(time.Second)
		}
		p.Wake(queue.Routine, p.key)
	}
	return changed
}

// hasLeft counts a copy that cannot be tidied on an unjoin: it stays on the member as it is.
func (p *pass) hasLeft(c *Copy) bool {
	if !c.Want.Action.Removes() {
		return false
	}
	member := p.fleet.peers[c.Cluster]
	return c.Phase == deliver.Done || c.Phase == deliver.Stuck && member.leaving && !member.purge && !p.halted
}

// advance makes next the source's record.
func (p *pass) advance(next *binding.Record) {
	if p.record != next {
		p.setRecord(p.key, p.item, next, p.fleet.peers)
	}
}

// setRecord replaces an item's record in every index, and tells whoever that concerns.
func (e *Engine) setRecord(key object.Key, it *item, next *binding.Record, peers map[string]peer) {
	last := it.record
	changes := binding.Changes(last, next)
	e.indexClaims(key, next, changes, peers)
	before, after := changedUses(last, next, changes)

	e.mu.Lock()
	defer e.mu.Unlock()
	e.queue.Add(queue.Routine, e.occupancy.Update(last, next, changes)...)
	e.indexUses(key, before, after)
	e.indexGroups(key, last, next)
	e.indexMarks(key, it, next)
	it.record = next
}

// waitFor reports whether any ledger has a copy of a group on a cluster, and has the source woken when none has.
func (p *pass) waitFor(cluster string, group occupancy.Group) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.occupancy.Await(cluster, group, p.key)
}
