package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/moment"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
	"atoll.dev/atoll/internal/rollout"
)

// staging is one decision's view of a source whose changes move in stages. Any other source has none.
type staging struct {
	intent *Intent
	policy *rollout.Policy
	// latest is the id of the intent's content, and first that of what the clusters have if no rollout says.
	latest, first string
	// contents and intents are by id. The empty id is that of nothing at all.
	contents map[string]*content
	intents  map[string]*Intent
	// dependencies are what the source leads, and following is who leads it.
	dependencies []rollout.Dependency
	following

	// The decision adds the strategy, which is nil for a source that only follows, and a post for each wanted cluster.
	strategy *rollout.Strategy
	posts    map[string]post
	// Tailoring adds the rest.
	comparison
}

// post is what one cluster is to have.
type post struct {
	rollout.Place
	intent *Intent
	// leader is the source whose rollout says so, if that is another.
	leader object.Key
}

// at returns the intent that a cluster is held at, which is the present one without a staging.
func (g *staging) at(cluster string, present *Intent) *Intent {
	if g == nil {
		return present
	}
	return cmp.Or(g.posts[cluster].intent, present)
}

// SetRolloutPolicies replaces them all. Until it is first called, a source that is staged is not decided on.
func (e *Engine) SetRolloutPolicies(policies rollout.Policies) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for key, it := range e.items {
		if it.busy || it.outcome != nil && e.policies.For(key, it.outcome.Intent.Labels) != policies.For(key, it.outcome.Intent.Labels) {
			e.wake(queue.Routine, key)
		}
	}
	e.policies = policies
}

// rolloutOf returns the rollout on a record, unless that is about an object which has ended.
func rolloutOf(record *binding.Record, intent *Intent) *rollout.State {
	if record == nil || record.Source.UID != intent.Source.UID || record.Deleted && !intent.Deleted {
		return nil
	}
	return record.Rollout
}

// prepare reads all that a decision on stages needs. It returns nil if there is none to make.
func (p *pass) prepare(ctx context.Context, intent *Intent) (*staging, error) {
	last, own := rolloutOf(p.record, intent), intent.Strategy != nil
	switch {
	case p.options.Revisions == nil || intent.Deleted || intent.Blocked:
		return nil, nil
	case !own && p.rolloutPolicies == nil && last != nil:
		return nil, fmt.Errorf("%w: the rollout policies are not listed", ErrNotYet)
	case !own && len(p.rolloutPolicies) == 0 && last == nil:
		return nil, nil
	}
	var policy *rollout.Policy
	var led following
	if !own {
		if policy, led = p.rolloutPolicies.Staging(p.key, intent.Labels, last), p.leaders(intent); policy == nil && len(led.leaders) == 0 && !led.awaited {
			return nil, nil
		}
	}
	g := &staging{intent: intent, policy: policy, following: led, contents: map[string]*content{}, intents: map[string]*Intent{}}
	if policy != nil {
		g.dependencies = p.dependencies()
	}
	if err := p.identify(g, last); err != nil {
		return nil, err
	}
	return g, p.recall(ctx, g, append(last.Contents(), g.first, ""))
}

// identify finds the latest content and the first. An edit can overtake the policy's own
// wake-up, and then the intent before it is what the clusters have.
func (p *pass) identify(g *staging, last *rollout.State) error {
	add := func(intent *Intent) (string, error) {
		if before := p.staging; before != nil && before.intent == intent {
			g.contents[before.latest] = before.contents[before.latest]
			return before.latest, nil
		}
		id, c, err := p.contentOf(intent)
		g.contents[id] = c
		return id, err
	}
	var err error
	if before := p.intent; last == nil && before != nil && before != g.intent && before.Source.UID == g.intent.Source.UID && !before.Deleted && !before.Blocked {
		if g.first, err = add(before); err != nil {
			return err
		}
	}
	g.latest, err = add(g.intent)
	g.first, g.intents[g.latest] = cmp.Or(g.first, g.latest), g.intent
	return err
}

// recall makes an intent of each content, reading only those that the last decision did not have.
func (p *pass) recall(ctx context.Context, g *staging, ids []string) (err error) {
	before := cmp.Or(p.staging, &staging{})
	g.contents[""] = &content{Executor: g.intent.Rules.Executor}
	for _, id := range ids {
		if g.contents[id] = cmp.Or(g.contents[id], before.contents[id]); g.contents[id] == nil {
			if g.contents[id], err = p.loadContent(ctx, id); err != nil {
				return err
			}
		}
		if g.intents[id] == nil && before.intent == g.intent {
			g.intents[id] = before.intents[id]
		}
		if g.intents[id] == nil {
			if g.intents[id], err = p.intentAt(g.contents[id], g.intent); err != nil {
				return err
			}
		}
	}
	return nil
}

// stage decides which revision each wanted cluster is to have.
func (s *situation) stage(d *decision, evictions map[string]eviction) {
	next, g := d.record, s.staging
	if next.Rollout = rolloutOf(s.last, s.intent); g == nil {
		// Copies that are blocked or on their way out still say what their dependencies must be.
		if !s.intent.Blocked && !s.intent.Deleted {
			next.Rollout = nil
		}
		return
	}
	state := cmp.Or(next.Rollout, rollout.Begin(g.first))
	aim := rollout.Aim{Content: g.latest, Dependencies: g.dependencies, Kept: g.kept(), Holders: sets.Set[string]{}, Now: s.now.UTC()}
	for _, c := range s.last.Copies() {
		aim.Holders.Insert(c.Cluster)
	}
	if g.awaited {
		aim.Content, d.due = state.Revision(state.Target).Content, moment.Earliest(d.due, s.now.Add(time.Second))
	}
	if g.policy != nil {
		aim.Policy = g.policy.String()
	}
	wanted := next.Wanted()
	g.strategy = s.strategy(wanted, state, evictions)
	aim.Strategy = g.strategy
	next.Rollout = state.Aim(aim)

	g.posts = make(map[string]post, len(wanted))
	for _, cluster := range wanted {
		at, led := g.post(cluster, next.Rollout)
		if !led {
			at.Place = next.Rollout.Place(cluster)
		}
		at.intent = g.intents[next.Rollout.Revision(at.Revision).Content]
		g.posts[cluster] = at
	}
}

// strategy puts the clusters that no other source leads into stages.
func (s *situation) strategy(wanted []string, state *rollout.State, evictions map[string]eviction) *rollout.Strategy {
	g := s.staging
	if own := s.intent.Strategy; own != nil {
		return own.Among(sets.New(wanted...))
	}
	clusters := slices.DeleteFunc(slices.Clone(wanted), g.leads)
	if g.policy == nil || len(clusters) == 0 && len(wanted) > 0 {
		return nil
	}
	// A cluster that failover takes the target off has failed it, and must not just drop out of its stage.
	for cluster, e := range evictions {
		if e.application && state.Places[cluster].Released() && s.fleet.stays(cluster) {
			clusters = append(clusters, cluster)
		}
	}
	slices.Sort(clusters)
	return g.policy.Strategy(slices.Compact(clusters), func(cluster string) map[string]string { return s.fleet.cluster(cluster).Labels })
}
