package engine

import (
	"maps"
	"slices"
	"time"
)

// copyState gives the fork the live engine's indexes. Records and outcomes never change, and are shared.
func (f *Fork) copyState() {
	e, live := f.engine, f.live
	e.claims = live.claims.Fork()

	live.mu.Lock()
	defer live.mu.Unlock()
	f.began = time.Now()
	e.items = cloneEach(live.items, func(it *item) *item { return it.fork(f.began) })
	e.occupancy, e.uses, e.groups = live.occupancy.Clone(), cloneEach(live.uses, maps.Clone), cloneEach(live.groups, maps.Clone)
	e.turns.hungry = cloneEach(live.turns.hungry, maps.Clone)
	e.guard.marked, e.guard.allowed = maps.Clone(live.guard.marked), slices.Clone(live.guard.allowed)
	e.cutOff, e.reconnected, e.policies = live.cutOff, live.reconnected, live.policies
	for name, p := range live.peers {
		state := *p.state
		state.Capacity = state.Capacity.Fork()
		f.members[name] = newIdealMember(f, p)
		p.state, p.deliverer, p.stop = &state, f.members[name], func() {}
		e.peers[name] = p
	}
}

// fork reads only the fields that the engine's lock covers.
func (it *item) fork(now time.Time) *item {
	forked := &item{record: it.record, stored: it.record, outcome: it.outcome, rulings: it.rulings, looked: now}
	if it.outcome != nil {
		forked.intent = it.outcome.Intent
	}
	return forked
}

func statusesOf(outcome *Outcome) map[string]string {
	if outcome == nil || outcome.Record.Rules.Failover == nil {
		return nil
	}
	statuses := map[string]string{}
	for i := range outcome.Copies {
		if c := &outcome.Copies[i]; c.Present {
			statuses[c.Cluster] = c.Seen.Status
		}
	}
	return statuses
}

func cloneEach[K comparable, V any](m map[K]V, clone func(V) V) map[K]V {
	cloned := make(map[K]V, len(m))
	for key, value := range m {
		cloned[key] = clone(value)
	}
	return cloned
}
