package engine

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
	"atoll.dev/atoll/internal/render"
)

// Use is what one source's copies ask of an object that they refer to. Uses are derived
// from the stored ledgers, so they are all known before the first decision after a start.
type Use struct {
	// Source is the user, and Binding the name of its record.
	Source   object.Key
	Binding  string
	Clusters []string
	// Propagate says that the object is to follow. Without it, the object is only kept from moving away.
	Propagate       bool
	adopt, preserve bool
	// left says that the user's copies are being left to run on their members.
	left bool
	// lead is set if the user's changes move in stages, and the object's are to move with them.
	lead *lead
}

func (u *Use) compare(other *Use) int { return u.Source.Compare(other.Source) }

// usesBy returns those of a record, which may be nil, by the object that is used.
func usesBy(record *binding.Record) map[object.Key]*Use {
	if record == nil {
		return nil
	}
	var uses map[object.Key]*Use
	for _, c := range record.Ledger.All() {
		for _, key := range c.Needs {
			if uses == nil {
				uses = map[object.Key]*Use{}
			}
			if rules := &record.Rules; uses[key] == nil {
				uses[key] = &Use{
					Source: record.Source.Key(), Binding: record.Name, Propagate: rules.PropagateDeps,
					adopt: rules.Adopt, preserve: rules.Preserve, left: record.Deleted && rules.Preserve,
				}
			}
			uses[key].Clusters = append(uses[key].Clusters, c.Cluster)
		}
	}
	for key, use := range uses {
		use.lead = leadOf(record, key, use.Clusters)
	}
	return uses
}

// changedUses returns the uses by two records, or nothing if the changes between them bear on none.
func changedUses(last, next *binding.Record, changes []binding.Pair) (before, after map[object.Key]*Use) {
	if binding.SameDecision(last, next) && !slices.ContainsFunc(changes, func(p binding.Pair) bool {
		return p.Before.Copy == nil || p.After.Copy == nil || !slices.Equal(p.Before.Needs, p.After.Needs)
	}) {
		return nil, nil
	}
	return usesBy(last), usesBy(next)
}

// indexUses wakes the objects of which a source now asks something else. It needs the engine's lock.
func (e *Engine) indexUses(source object.Key, before, after map[object.Key]*Use) {
	for key := range before {
		if after[key] == nil {
			if delete(e.uses[key], source); len(e.uses[key]) == 0 {
				delete(e.uses, key)
			}
			e.wakeNeeded(queue.Routine, key, before[key])
		}
	}
	for key, use := range after {
		if reflect.DeepEqual(before[key], use) {
			continue
		}
		if e.uses[key] == nil {
			e.uses[key] = map[object.Key]*Use{}
		}
		e.uses[key][source] = use
		e.wakeNeeded(queue.First, key, before[key], use)
	}
}

// wakeNeeded wakes an object and, if one of the uses leads it, whichever source delivers it.
func (e *Engine) wakeNeeded(priority queue.Priority, key object.Key, uses ...*Use) {
	e.wake(priority, key)
	for _, use := range uses {
		if use != nil && use.lead != nil {
			e.wake(priority, e.provider(key, use.Clusters...))
		}
	}
}

// demand sums up the uses of one object.
type demand struct {
	uses []*Use
	// required are the clusters that it must follow to, and kept those on which a workload that is left running needs it.
	required []string
	kept     sets.Set[string]
	adopt    bool
	preserve bool
}

// usesOf returns those that others make of an object, in no order. It needs the engine's lock.
func (e *Engine) usesOf(key object.Key) []*Use {
	return slices.Collect(maps.Values(e.uses[key]))
}

// demandOf sorts and keeps uses.
func demandOf(uses []*Use) (d demand) {
	if len(uses) == 0 {
		return d
	}
	slices.SortFunc(uses, (*Use).compare)
	d.uses, d.kept = uses, sets.Set[string]{}
	required := sets.Set[string]{}
	for _, use := range uses {
		if !use.Propagate {
			continue
		}
		required.Insert(use.Clusters...)
		if d.adopt, d.preserve = d.adopt || use.adopt, d.preserve || use.preserve; use.left {
			d.kept.Insert(use.Clusters...)
		}
	}
	d.required = sets.List(required)
	return d
}

// needsOf returns the keys of what a manifest refers to, in order. partial says that there may be more.
func (p *pass) needsOf(manifest *render.Manifest) (keys []object.Key, partial bool) {
	for _, need := range manifest.Needs {
		if need.Selector == nil {
			keys = append(keys, object.Key{Group: need.Group, Kind: need.Kind, Namespace: need.Namespace, Name: need.Name})
			continue
		}
		selected, complete := p.templates.Select(p.key, need)
		keys, partial = append(keys, selected...), partial || !complete
	}
	return union(nil, slices.DeleteFunc(keys, func(key object.Key) bool { return key == manifest.Key() })), partial
}

func union(a, b []object.Key) []object.Key {
	all := slices.Concat(a, b)
	slices.SortFunc(all, object.Key.Compare)
	return slices.Compact(all)
}

// awaitsNeeds reports whether a new want must wait for the objects that its copy needs: for
// them to arrive before it, or to be marked as kept before it is left to run. It arranges
// for this source to be woken. What is missing or stuck holds nothing up.
func (p *pass) awaitsNeeds(c *Copy) bool {
	leaving := p.record.Deleted && c.Want.Action == deliver.Release
	leads := p.staging != nil && p.staging.policy != nil && len(p.staging.leaders) == 0
	// A source that is itself needed never waits for an arrival, so that no two wait for each other.
	arriving := c.Want.Action == deliver.Apply && len(p.demand.required) == 0
	if !p.record.Rules.PropagateDeps && !leads || len(c.Entry.Needs) == 0 || !leaving && !arriving {
		return false
	}
	if current, _ := p.fleet.peers[c.Cluster].deliverer.Report(c.Want.Key()); current == c.Want {
		return false
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	for _, key := range c.Entry.Needs {
		it := p.items[key]
		if leads {
			it = p.items[p.provider(key, c.Cluster)]
		}
		if it != nil && it.delays(key, c.Cluster, leaving) {
			if n := len(it.waiters); n == 0 || it.waiters[n-1] != p.key {
				it.waiters = append(it.waiters, p.key)
			}
			return true
		}
	}
	return false
}

// delays needs the engine's lock.
func (it *item) delays(key object.Key, cluster string, forKeeping bool) bool {
	var entry *binding.Copy
	if it.record != nil {
		entry = it.record.Ledger.Find(key, cluster)
	}
	switch {
	case forKeeping:
		return entry != nil && !entry.Keep
	case it.failures >= quietFailures:
		return false
	case it.stale || it.busy:
		return true
	}
	c := it.outcome.find(key, cluster)
	return entry != nil && c != nil && c.Phase < deliver.Done
}
