package engine

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
	"atoll.dev/atoll/internal/rollout"
)

// lead is what a staged source asks of one of its dependencies. Its revisions name the
// dependency's contents, so a change to that is a rollout of its own, and the dependency follows.
type lead struct {
	// latest is the content in its target. It is empty until the two have met.
	latest string
	// kept are those in all its revisions.
	kept     []string
	clusters map[string]pinned
	// underWay says that its clusters may be held at, or taken back to, an earlier revision.
	underWay bool
}

// pinned is the content that a dependency is to have on one cluster.
type pinned struct {
	content string
	// offered is the one that it may have without a further word from anyone.
	offered string
	unsure  bool
}

// leadOf returns nil unless a policy stages the record's source.
func leadOf(record *binding.Record, dependency object.Key, clusters []string) *lead {
	state := record.Rollout
	if state == nil || state.Policy == "" {
		return nil
	}
	l := &lead{latest: state.Revision(state.Target).Pin(dependency), clusters: make(map[string]pinned, len(clusters))}
	l.underWay = state.UnderWay() && !record.Deleted
	for _, revision := range state.Revisions {
		l.kept = append(l.kept, revision.Pin(dependency))
	}
	for _, cluster := range clusters {
		place := state.Place(cluster)
		pin := pinned{content: state.Revision(place.Revision).Pin(dependency), unsure: place.Unsure}
		if pin.offered = pin.content; place.Turn == rollout.Queued {
			pin.offered = l.latest
		}
		l.clusters[cluster] = pin
	}
	return l
}

// following is a dependency's side of the leads on it.
type following struct {
	leaders []*Use
	// awaited says that a staged source has yet to meet the dependency, which takes no change until it has.
	awaited bool
}

// leaders finds the staged sources that need what an intent delivers.
func (p *pass) leaders(intent *Intent) (f following) {
	delivered := p.key
	if len(intent.Manifests) == 1 {
		delivered = intent.Manifests[0].Key()
	} else if p.record != nil && len(p.record.Ledger) == 1 {
		delivered = p.record.Ledger[0].Object.Key()
	}
	if !namesakes(delivered, p.key) {
		return f
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for user, use := range p.uses[delivered] {
		switch it := p.items[user]; {
		case use.lead != nil:
			f.leaders, f.awaited = append(f.leaders, use), f.awaited || use.lead.latest == ""
		case it != nil && it.outcome != nil:
			asked := it.outcome.Intent
			f.awaited = f.awaited || !asked.Deleted && !asked.Blocked && asked.Strategy == nil && p.rolloutPolicies.For(user, asked.Labels) != nil
		}
	}
	slices.SortFunc(f.leaders, (*Use).compare)
	return f
}

// namesakes reports whether a source stands for just one object, as a template or a federated object does.
func namesakes(delivered, source object.Key) bool {
	return delivered.Namespace == source.Namespace && delivered.Name == source.Name
}

func (f *following) kept() sets.Set[string] {
	kept := sets.Set[string]{}
	for _, use := range f.leaders {
		kept.Insert(use.lead.kept...)
	}
	return kept
}

func (f *following) leads(cluster string) bool {
	return slices.ContainsFunc(f.leaders, func(use *Use) bool { return use.lead.clusters[cluster].content != "" })
}

// post returns the oldest revision that any leader asks for on a cluster. One that is no longer kept counts as the oldest that is.
func (f *following) post(cluster string, state *rollout.State) (at post, led bool) {
	oldest := len(state.Revisions)
	for _, use := range f.leaders {
		pin := use.lead.clusters[cluster]
		if pin.content == "" {
			continue
		}
		i := len(state.Revisions) - 1
		for i > 0 && state.Revisions[i].Content != pin.content {
			i--
		}
		if i < oldest {
			oldest, at.Revision, at.leader = i, state.Revisions[i].Name, use.Source
		}
		at.Unsure, led = at.Unsure || pin.unsure && pin.content != use.lead.latest, true
	}
	return at, led
}

// provider returns the source that delivers a needed object to any of the clusters: the object
// itself, or else a federated object of its name. It needs the engine's lock.
func (e *Engine) provider(needed object.Key, clusters ...string) object.Key {
	if it := e.items[needed]; it != nil && it.record != nil {
		return needed
	}
	for _, cluster := range clusters {
		for c := range e.claims.Line(needed, cluster).All() {
			if namesakes(needed, c.Source) {
				return c.Source
			}
		}
	}
	return needed
}

// dependencies returns all that the source's copies need, with the contents that each has stored.
func (p *pass) dependencies() (all []rollout.Dependency) {
	uses := usesBy(p.record)
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, key := range slices.SortedFunc(maps.Keys(uses), object.Key.Compare) {
		d := rollout.Dependency{Key: key}
		if it := p.items[p.provider(key, uses[key].Clusters...)]; it != nil && it.record != nil && it.record.Rollout != nil && !it.record.Deleted {
			state := it.record.Rollout
			d.Good, d.Latest = state.Revision(state.Good).Content, state.Revision(state.Target).Content
		}
		all = append(all, d)
	}
	return all
}

// tellLeaders has them look at a dependency again, and decide again if it has a content that they have not met.
func (p *pass) tellLeaders() {
	if p.staging == nil {
		return
	}
	state := p.record.Rollout
	for _, use := range p.staging.leaders {
		if use.lead.latest != state.Revision(state.Target).Content {
			p.Wake(queue.Fresh, use.Source)
		} else {
			p.queue.Add(queue.Routine, use.Source)
		}
	}
}
