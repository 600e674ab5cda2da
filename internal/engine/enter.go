package engine

import (
	"cmp"
	"time"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/object"
)

// enter brings the ledger in line with the decision: every wanted copy is in it, and none on a cluster that is gone.
func (s *situation) enter(d *decision, evictions map[string]eviction) {
	next := d.record
	next.Ledger = s.last.Ledger.Filter(func(ref object.Ref, c *binding.Copy) bool {
		if _, joined := s.fleet.peers[c.Cluster]; !joined || !c.Watched {
			return joined
		}
		// What was only looked at needs no removal, and enters afresh if it is to be ours.
		intent := s.listing(ref.Key(), c.Cluster)
		return next.Wants(c.Cluster) && intent.lists(ref.Key()) && (intent.Handling[ref.Key()].Watch || intent.manifest(ref.Key()) == nil)
	})
	wanted := next.Wanted()
	for i, cluster := range wanted {
		if held := s.staging.at(cluster, s.intent); held != s.intent {
			for _, manifest := range held.Manifests {
				next.Ledger = next.Ledger.Enter(manifest.Ref, wanted[i:i+1])
			}
		}
	}
	for _, manifest := range s.intent.Manifests {
		next.Ledger = next.Ledger.Enter(manifest.Ref, wanted)
	}

	labels := preserved(evictions)
	for pair := range binding.Pairs(s.last.Ledger, next.Ledger) {
		last, c := pair.Before.Copy, pair.After.Copy
		if c == nil {
			continue
		}
		ref := *pair.After.Object
		_, targeted := next.Target(c.Cluster)
		e, evicted := evictions[c.Cluster]
		intent := s.listing(ref.Key(), c.Cluster)
		switch {
		case (targeted || next.Requires(c.Cluster)) && intent.lists(ref.Key()):
			c.Orphan = false
			c.Attached, c.Evicted, c.Policy = !targeted, nil, cmp.Or(next.Rules.Claim.ID, c.Policy)
		case s.intent.Orphans != nil && s.intent.Orphans(ref):
			c.Orphan = true
		case evicted && c.Evicted == nil:
			c.Evicted, c.Unhealthy = &binding.Eviction{Since: s.now.UTC().Truncate(time.Second), Application: e.application}, time.Time{}
		}
		if last == nil || last.Watched && !c.Watched {
			c.Labels, c.Watched, c.Rank = labels, intent.Handling[ref.Key()].Watch, s.rank(slot{ref.Key(), c.Cluster})
		}
		if s.last.Source.UID != next.Source.UID {
			c.Final = nil
		}
		c.Keep = c.Keep || s.demand.kept.Has(c.Cluster)
	}
	s.size(d)
}

// listing returns the intent that a cluster is held at if that has an object, and otherwise the present one.
func (s *situation) listing(key object.Key, cluster string) *Intent {
	if held := s.staging.at(cluster, s.intent); held != s.intent && held.lists(key) {
		return held
	}
	return s.intent
}
