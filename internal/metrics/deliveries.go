package metrics

import (
	"sync"
	"time"

	"k8s.io/klog/v2"

	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/vitals"
)

// Deliveries counts what happens to copies during one term, by comparing each of
// the engine's outcomes with the last. It keeps state only for the copies that are under way.
type Deliveries struct {
	now func() time.Time
	lag func(seconds float64)

	mu      sync.Mutex
	sources map[object.Key]source
	members map[string]*counts
}

type source struct {
	// copies are the engine's own, which it keeps anyway.
	copies []engine.Copy
	// since has when each change that has yet to arrive was ordered.
	since map[slot]time.Time
}

type slot struct {
	object  object.Key
	cluster string
}

type counts struct {
	errors, repairs, delivered uint64
	lag                        time.Duration
}

// Publish is for engine.Options.
func (d *Deliveries) Publish(key object.Key, outcome *engine.Outcome) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if outcome == nil {
		d.settleGone(d.sources[key], nil)
		delete(d.sources, key)
		return
	}
	last, next := d.sources[key], source{copies: outcome.Copies}
	earlier := last.copies
	for i := range outcome.Copies {
		c := &outcome.Copies[i]
		var before *engine.Copy
		before, earlier = seek(earlier, c)
		d.count(before, c)
		if since := d.follow(last.since, c); !since.IsZero() {
			if next.since == nil {
				next.since = map[slot]time.Time{}
			}
			next.since[slotOf(c)] = since
		}
	}
	d.settleGone(last, outcome.Copies)
	d.sources[key] = next
}

func slotOf(c *engine.Copy) slot { return slot{c.Want.Key(), c.Cluster} }

// seek finds a copy among others that are in the ledger's order, and returns those from its place on.
func seek(copies []engine.Copy, c *engine.Copy) (found *engine.Copy, rest []engine.Copy) {
	for ; len(copies) > 0; copies = copies[1:] {
		switch order := copies[0].Want.Key().Compare(c.Want.Key()); {
		case order == 0 && copies[0].Cluster == c.Cluster:
			return &copies[0], copies[1:]
		case order > 0 || order == 0 && copies[0].Cluster > c.Cluster:
			return nil, copies
		}
	}
	return nil, nil
}

func (d *Deliveries) count(before, c *engine.Copy) {
	if vitals.StateOf(c) == vitals.Stuck && (before == nil || vitals.StateOf(before) != vitals.Stuck) {
		d.of(c.Cluster).errors++
	}
	// A report without a look has no count, so a step from one would count old repairs again.
	if before != nil && before.Found != deliver.Unseen && c.Repairs > before.Repairs {
		d.of(c.Cluster).repairs += uint64(c.Repairs - before.Repairs)
	}
}

// follow returns since when a copy has been under way, or zero. A wait on purpose is no lag.
func (d *Deliveries) follow(ordered map[slot]time.Time, c *engine.Copy) time.Time {
	since, was := ordered[slotOf(c)]
	switch {
	case c.Want.Hold != "" || c.Want.Action == deliver.Observe:
		return time.Time{}
	case c.Phase == deliver.Done && was:
		d.arrive(c, since)
		return time.Time{}
	case c.Phase == deliver.Working && !was:
		return d.now()
	}
	return since
}

// settleGone counts the removals that have ended, whose copies are simply left out of the next outcome.
func (d *Deliveries) settleGone(last source, now []engine.Copy) {
	if len(last.since) == 0 {
		return
	}
	for i := range last.copies {
		c := &last.copies[i]
		var still *engine.Copy
		if still, now = seek(now, c); still != nil || !c.Want.Action.Removes() {
			continue
		}
		if since, was := last.since[slotOf(c)]; was {
			d.arrive(c, since)
		}
	}
}

func (d *Deliveries) arrive(c *engine.Copy, since time.Time) {
	lag, member := d.now().Sub(since), d.of(c.Cluster)
	member.delivered++
	member.lag += lag
	d.lag(lag.Seconds())
	if log := klog.Background().V(1); log.Enabled() {
		log.Info("Delivered", "object", c.Want.Key().String(), "cluster", c.Cluster, "removal", c.Want.Action.Removes(), "seconds", lag.Seconds())
	}
}

func (d *Deliveries) of(cluster string) *counts {
	if d.members[cluster] == nil {
		d.members[cluster] = &counts{}
	}
	return d.members[cluster]
}

// Forget drops the counts of a member that has gone.
func (d *Deliveries) Forget(cluster string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.members, cluster)
}

// read returns each member's counts, and for how long its oldest change has been under way.
func (d *Deliveries) read() (members map[string]counts, oldest map[string]time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	members, oldest = make(map[string]counts, len(d.members)), map[string]time.Duration{}
	for name, c := range d.members {
		members[name] = *c
	}
	now := d.now()
	for _, s := range d.sources {
		for at, since := range s.since {
			oldest[at.cluster] = max(oldest[at.cluster], now.Sub(since))
		}
	}
	return members, oldest
}
