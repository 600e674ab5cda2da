package engine

import (
	"slices"
	"time"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
)

// confirm takes what members reported into the ledger, and drops the copies that have left
// from the outcome too.
func (p *pass) confirm(outcome *Outcome) {
	changed, i := false, 0
	ledger := p.record.Ledger.Filter(func(_ object.Ref, entry *binding.Copy) bool {
		c := &outcome.Copies[i]
		i++
		left := p.hasLeft(c)
		changed = left || p.note(entry, c) || changed
		return !left
	})
	if !changed {
		return
	}
	next := *p.record
	next.Ledger = ledger
	before := len(outcome.Copies)
	outcome.Copies = slices.DeleteFunc(outcome.Copies, func(c Copy) bool { return p.hasLeft(&c) })
	for i := range outcome.Copies {
		c := &outcome.Copies[i]
		c.Entry = ledger.Find(c.Want.Key(), c.Cluster)
	}
	p.advance(&next)
	switch {
	case len(outcome.Copies) == before:
	case !next.Deleted:
		// An eviction, or a wait for it, may have ended.
		p.Wake(queue.Routine, p.key)
	case slices.ContainsFunc(outcome.Copies, func(c Copy) bool { return c.Want.Rules.Receipt }):
		p.queue.Add(queue.Routine, p.key)
	}
}

// note records what a report says of a copy, and reports whether any of it is new.
func (p *pass) note(entry *binding.Copy, c *Copy) (changed bool) {
	if c.UID != "" && c.UID != entry.UID && !entry.Watched {
		// With the wrong UID on record, a restarted hub would let its own copy go.
		p.pressing = p.pressing || entry.UID != ""
		entry.UID, changed = c.UID, true
	}
	if c.Present && c.Seen.Finished && !entry.Final.Finished && !entry.Watched {
		entry.Final, changed, p.pressing = c.Seen, true, true
	}
	// What the old Pods needed can go once none is left, and no rollout could take the cluster back.
	replaced := c.Current() && c.Want.Hold == "" && (c.Seen.Healthy && !c.Seen.Mixed || !c.Seen.Serving) && !p.record.Rollout.UnderWay()
	if t := p.tailored[slot{c.Want.Key(), c.Cluster}]; replaced && !slices.Equal(entry.Needs, t.needs) {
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
	member := p.fleet.peers[c.Cluster]
	abandoned := c.Phase == deliver.Stuck && member.leaving && !member.purge && !p.halted
	return c.Want.Action.Removes() && (c.Phase == deliver.Done || abandoned)
}

// advance makes next the source's record.
func (p *pass) advance(next *binding.Record) {
	if p.record == next {
		return
	}
	p.indexClaims(p.key, p.record, next, p.fleet.peers)
	p.setRecord(p.key, p.item, next)
}

// setRecord replaces an item's record in every index, and tells whoever that concerns.
func (e *Engine) setRecord(key object.Key, it *item, next *binding.Record) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.count(next, +1)
	e.count(it.record, -1)
	e.indexUses(key, it.record, next)
	e.indexGroups(key, it.record, next)
	e.indexMarks(key, it, next)
	it.record = next
}
