package engine

import (
	"cmp"
	"time"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
)

// enter brings the ledger in line with the decision: every wanted copy is in it, and none on a cluster that is gone.
func (s *situation) enter(d *decision, evictions map[string]eviction) {
	next := d.record
	next.Ledger = s.last.Ledger.Filter(func(ref object.Ref, c *binding.Copy) bool {
		_, joined := s.fleet.peers[c.Cluster]
		// What was only looked at needs no removal, and enters afresh if it is to be ours.
		intent := s.listing(ref.Key(), c.Cluster)
		unwatched := !next.Wants(c.Cluster) || !intent.lists(ref.Key()) || !intent.Handling[ref.Key()].Watch && intent.manifest(ref.Key()) != nil
		return joined && (!c.Watched || !unwatched)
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

	for ref, c := range next.Ledger.All() {
		_, targeted := next.Target(c.Cluster)
		e, evicted := evictions[c.Cluster]
		intent := s.listing(ref.Key(), c.Cluster)
		switch {
		case next.Wants(c.Cluster) && intent.lists(ref.Key()):
			c.Orphan = false
			c.Attached, c.Evicted, c.Policy = !targeted, binding.Eviction{}, cmp.Or(next.Rules.Claim.ID, c.Policy)
		case s.intent.Orphans != nil && s.intent.Orphans(ref):
			c.Orphan = true
		case evicted && c.Evicted.Since.IsZero():
			c.Evicted, c.Unhealthy = binding.Eviction{Since: s.now.UTC().Truncate(time.Second), Application: e.application}, time.Time{}
		}
		if last := s.last.Ledger.Find(ref.Key(), c.Cluster); last == nil || last.Watched && !c.Watched {
			c.Labels, c.Watched, c.Rank = preserved(evictions), intent.Handling[ref.Key()].Watch, s.rank(slot{ref.Key(), c.Cluster})
		}
		if s.last.Source.UID != next.Source.UID {
			c.Final = kind.Observation{}
		}
		c.Keep = c.Keep || s.demand.kept[c.Cluster]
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
