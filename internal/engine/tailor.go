package engine

import (
	"fmt"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/member"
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

// tailored is the manifest for a slot, or why there is none.
type tailored struct {
	manifest *render.Manifest
	failure  string
	needs    []object.Key

	// The rest is what it was made from.
	intent   *Intent
	state    *member.State
	decision int64
	replicas int32
}

// fitting is the tailoring for one decision, whose record is not shared yet.
type fitting struct {
	*pass
	next   *binding.Record
	shares map[*Intent][]schedule.Target
	// made lets the clusters that get the same manifest share it.
	made map[pattern]tailored
}

// pattern is all that sets one cluster's manifest apart, unless it has labels or a part of a Job.
type pattern struct {
	intent  *Intent
	base    *render.Manifest
	share   int32
	variant string
}

// tailor renders the wanted copies of a record that is not shared yet, and enters what they need.
// A manifest whose inputs or content are unchanged keeps its pointer, by which members know it.
func (p *pass) tailor(next *binding.Record, intent *Intent, g *staging) map[slot]tailored {
	f := fitting{pass: p, next: next, shares: map[*Intent][]schedule.Target{}, made: map[pattern]tailored{}}
	all := map[slot]tailored{}
	for ref, c := range next.Ledger.All() {
		if !next.Wants(c.Cluster) {
			continue
		}
		at, held := slot{ref.Key(), c.Cluster}, g.at(c.Cluster, intent)
		t := f.fit(held, at, c, p.tailored[at])
		if t.manifest != nil && (intent.Frozen == "" || next.Requires(c.Cluster)) {
			t.needs = p.needsOf(t.manifest)
			c.Needs = union(c.Needs, t.needs)
		}
		if t.intent != nil {
			all[at] = t
		}
		if g != nil && (held != intent || next.Rollout.UnderWay()) {
			f.compare(g, at, c, version{held, t})
		}
	}
	return all
}

// fit returns a slot's manifest under an intent, given the last one. It is zero if the intent has none for the object.
func (f *fitting) fit(intent *Intent, at slot, c *binding.Copy, last tailored) tailored {
	base, state := intent.manifest(at.object), f.fleet.peers[at.cluster].state
	switch {
	case base == nil:
		return tailored{}
	case last.intent == intent && last.state == state && last.decision == f.next.Generation && last.replicas == c.Replicas:
		return last
	}
	tailoring, key := render.Tailoring{Cluster: f.fleet.cluster(at.cluster), Overrides: intent.Overrides, Labels: c.Labels}, pattern{intent: intent, base: base, share: -1}
	if shares := f.sharesOf(intent); shares != nil && !c.Attached {
		tailoring.Shares, key.share = shares, c.Replicas
	}
	if intent.Overrides != nil {
		key.variant = intent.Overrides.Variant(tailoring.Cluster)
	}
	t, made := f.made[key]
	if unique := len(c.Labels) > 0 || intent.Workload.Fixed; unique {
		t = f.render(base, tailoring)
	} else if !made {
		t = f.render(base, tailoring)
		f.made[key] = t
	}
	if t.manifest.Same(last.manifest) {
		t.manifest = last.manifest
	}
	t.intent, t.state, t.decision, t.replicas = intent, state, f.next.Generation, c.Replicas
	return t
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

func (f *fitting) render(base *render.Manifest, tailoring render.Tailoring) tailored {
	manifest, err := f.options.Renderer.Tailor(base, tailoring)
	if err == nil && f.next.Rules.PropagateDeps && manifest.NeedsErr != nil {
		err = fmt.Errorf("cannot tell what it depends on: %w", manifest.NeedsErr)
	}
	if err != nil {
		return tailored{failure: phrase.Quote(err.Error())}
	}
	return tailored{manifest: manifest}
}
