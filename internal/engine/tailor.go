package engine

import (
	"cmp"
	"fmt"
	"slices"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/phrase"
	"atoll.dev/atoll/internal/render"
	"atoll.dev/atoll/internal/schedule"
)

// slot is one object on one cluster.
type slot struct {
	object  object.Key
	cluster string
}

// tailored is a manifest as some clusters are sent it, or why there is none. Its decision may add needs, and then it is never changed.
type tailored struct {
	pattern
	manifest *render.Manifest
	failure  string
	// needs are what the manifest refers to, and partial says that the hub cannot see all of that.
	needs   []object.Key
	partial bool
}

// untailored stands in for the nil of a copy that has no manifest.
var untailored = &tailored{}

// pattern is all that a manifest is made from, so the clusters that have the same one share it.
type pattern struct {
	intent   *Intent
	base     *render.Manifest
	decision int64
	// share is -1 unless the replicas are divided.
	share   int32
	variant string
	// cluster is set for a copy that has labels of its own, or a part of a Job.
	cluster string
}

// fitting is the tailoring for one decision, whose record is not shared yet.
type fitting struct {
	*pass
	next   *binding.Record
	shares map[*Intent][]schedule.Target
	made   map[pattern]*tailored
}

// tailor renders the wanted copies of a record that is not shared yet, in the ledger's order, and enters what they need.
func (p *pass) tailor(last, next *binding.Record, intent *Intent, g *staging) []*tailored {
	f := fitting{pass: p, next: next, shares: map[*Intent][]schedule.Target{}, made: map[pattern]*tailored{}}
	all, earlier := make([]*tailored, 0, next.Ledger.Len()), p.tailored
	for pair := range binding.Pairs(last.Ledger, next.Ledger) {
		var before *tailored
		if pair.Before.Copy != nil && len(earlier) > 0 {
			before, earlier = earlier[0], earlier[1:]
		}
		c := pair.After.Copy
		if c == nil {
			continue
		}
		if !next.Wants(c.Cluster) {
			all = append(all, nil)
			continue
		}
		at, held := slot{pair.After.Object.Key(), c.Cluster}, g.at(c.Cluster, intent)
		t := f.fit(held, at, c, before)
		if all = append(all, t); intent.Frozen == "" || next.Requires(c.Cluster) {
			f.enterNeeds(c, t)
		}
		if g != nil && (held != intent || next.Rollout.UnderWay()) {
			f.compare(g, at, c, version{held, cmp.Or(t, untailored)})
		}
	}
	return all
}

// fit returns a slot's manifest under an intent, or nil if the intent has none for the object. last may be nil.
func (f *fitting) fit(intent *Intent, at slot, c *binding.Copy, last *tailored) *tailored {
	key := pattern{intent: intent, base: intent.manifest(at.object), decision: f.next.Generation, share: -1}
	if key.base == nil {
		return nil
	}
	tailoring := render.Tailoring{Cluster: f.fleet.cluster(at.cluster), Overrides: intent.Overrides, Labels: c.Labels}
	if shares := f.sharesOf(intent); shares != nil && !c.Attached {
		tailoring.Shares, key.share = shares, c.Replicas
	}
	if intent.Overrides != nil {
		key.variant = intent.Overrides.Variant(tailoring.Cluster)
	}
	if len(c.Labels) > 0 || intent.Workload.Fixed {
		key.cluster = at.cluster
	}

	t := f.made[key]
	if t == nil {
		t = &tailored{pattern: key}
		if f.made[key] = t; last != nil && last.pattern == key {
			t.manifest, t.failure = last.manifest, last.failure
		} else {
			t.manifest, t.failure = f.render(key.base, tailoring)
		}
	}
	if last != nil && t.manifest != last.manifest && t.manifest.Same(last.manifest) {
		// A member knows a manifest by its pointer, and would look at its copy again.
		t = &tailored{pattern: key, manifest: last.manifest}
		f.made[key] = t
	}
	return t
}

// enterNeeds adds what a manifest refers to, if there is one, to a copy's needs.
func (f *fitting) enterNeeds(c *binding.Copy, t *tailored) {
	if t == nil || t.manifest == nil {
		return
	}
	if t.needs == nil {
		t.needs, t.partial = f.needsOf(t.manifest)
	}
	if len(c.Needs) == 0 || slices.Equal(c.Needs, t.needs) {
		c.Needs = t.needs
	} else {
		c.Needs = union(c.Needs, t.needs)
	}
}

// sharesOf returns nil unless the replicas are divided.
func (f *fitting) sharesOf(intent *Intent) []schedule.Target {
	if len(intent.Manifests) != 1 || !intent.Workload.Is || intent.Workload.Indivisible || !f.next.Rules.Divides() {
		return nil
	}
	if f.shares[intent] == nil {
		for _, target := range f.next.Targets {
			if c := f.next.Ledger.Find(intent.Manifests[0].Key(), target.Name); c != nil {
				target.Replicas = c.Replicas
			}
			f.shares[intent] = append(f.shares[intent], target)
		}
	}
	return f.shares[intent]
}

func (f *fitting) render(base *render.Manifest, tailoring render.Tailoring) (_ *render.Manifest, failure string) {
	manifest, err := f.options.Renderer.Tailor(base, tailoring)
	if err == nil && f.next.Rules.PropagateDeps && manifest.NeedsErr != nil {
		err = fmt.Errorf("cannot tell what it depends on: %w", manifest.NeedsErr)
	}
	if err != nil {
		return nil, phrase.Quote(err.Error())
	}
	return manifest, ""
}
