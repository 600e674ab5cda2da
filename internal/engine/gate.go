package engine

import (
	"cmp"
	"slices"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/rollout"
)

// sightings sums up, for each cluster of the strategy, its copies and those of their dependencies.
func (p *pass) sightings(copies []Copy) map[string]rollout.Sighting {
	byCluster, failures := map[string][]Copy{}, map[slot]string{}
	for i := range copies {
		c := &copies[i]
		if c.Want.Rules.Receipt {
			continue
		}
		byCluster[c.Cluster] = append(byCluster[c.Cluster], *c)
		if t := p.tailored[i]; t != nil && t.failure != "" {
			failures[slot{c.Want.Key(), c.Cluster}] = t.failure
		}
	}
	seen, needed := map[string]rollout.Sighting{}, p.needed()
	for _, stage := range p.staging.strategy.Stages {
		for _, cluster := range stage.Clusters {
			s := p.sight(cluster, byCluster[cluster], failures)
			for _, n := range needed {
				n.sight(&s, cluster, p.record.Rollout)
			}
			seen[cluster] = s
		}
	}
	return seen
}

// sight sums up one cluster. failures say why manifests could not be tailored.
func (p *pass) sight(cluster string, copies []Copy, failures map[slot]string) rollout.Sighting {
	if !p.record.Wants(cluster) {
		return rollout.Sighting{Health: rollout.Failed, Why: "was unhealthy for so long that failover moved it"}
	}
	member := p.fleet.peers[cluster].state
	s := rollout.Sighting{
		Applied: true, Behind: true, Away: member.Conn == nil && member.Probed, Held: p.whyHeld(cluster), Unchanged: !p.staging.changed.Has(cluster),
	}
	for i := range copies {
		c := &copies[i]
		sightDelivery(&s, c, "")
		if failure := failures[slot{c.Want.Key(), cluster}]; failure != "" {
			s.Worsen(rollout.Failed, failure)
		}
		if p.intent.Judge == nil {
			sightHealth(&s, c)
		}
		s.Ahead = s.Ahead || c.ahead
	}
	if p.intent.Judge != nil && s.Applied && len(copies) > 0 {
		s.Worsen(p.intent.Judge.Judge(copies))
	}
	return s
}

// whyHeld says why no change could be written to a cluster, or returns "".
func (p *pass) whyHeld(cluster string) string {
	switch {
	case p.halted:
		return atoll.Paused
	case p.record.Rules.Suspended(cluster):
		return holdSuspended
	case !p.record.Requires(cluster):
		return p.intent.Frozen
	}
	return ""
}

func sightDelivery(s *rollout.Sighting, c *Copy, prefix string) {
	switch c.Phase {
	case deliver.Done:
		return
	case deliver.Stuck:
		s.Worsen(rollout.Progressing, prefix+c.Message)
	default:
		s.Worsen(rollout.Unknown, prefix+"delivery "+atoll.UnderWay)
	}
	drifted := c.Found == deliver.Absent || c.Want.Manifest != nil && c.Digest == c.Want.Manifest.Digest
	s.Applied, s.Behind = false, s.Behind && c.Phase == deliver.Stuck && drifted
}

func sightHealth(s *rollout.Sighting, c *Copy) {
	if !c.Applied() || c.Want.Action != deliver.Apply || !c.Present || c.Seen.Healthy {
		return
	}
	if kind.HasFailed(c.Want.GroupKind(), &c.Seen) {
		s.Worsen(rollout.Failed, "the member reports that "+c.Want.Key().String()+" has failed")
	}
	s.Worsen(rollout.Progressing, cmp.Or(c.Seen.Problem, c.Want.Key().String()+" is not healthy"))
}

// need is one dependency as a pass finds it.
type need struct {
	key object.Key
	// outcome is nil until the dependency has had a pass.
	outcome *Outcome
	own     *lead
	others  []*Use
}

// needed returns the dependencies that the target names.
func (p *pass) needed() (needs []need) {
	state := p.record.Rollout
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, named := range state.Revision(state.Target).Needs {
		uses := p.uses[named.Key]
		if uses[p.key] == nil || uses[p.key].lead == nil {
			continue
		}
		it := p.items[p.provider(named.Key, uses[p.key].Clusters...)]
		if it == nil || it.record == nil || it.record.Deleted {
			continue
		}
		n := need{key: named.Key, outcome: it.outcome, own: uses[p.key].lead}
		for user, use := range uses {
			if user != p.key && use.lead != nil {
				n.others = append(n.others, use)
			}
		}
		slices.SortFunc(n.others, (*Use).compare)
		needs = append(needs, n)
	}
	return needs
}

// sight adds a dependency to a cluster's sighting, if the rollout changes it there.
func (n need) sight(s *rollout.Sighting, cluster string, state *rollout.State) {
	pin, used := n.own.clusters[cluster]
	changes := state.Revision(state.Good).Pin(n.key) != n.own.latest
	if !used || !changes && pin.content == n.own.latest {
		return
	}
	if n.outcome == nil {
		s.Applied, s.Behind, s.Unchanged = false, false, false
		s.Worsen(rollout.Unknown, "")
		return
	}
	c := n.outcome.find(n.key, cluster)
	if c == nil {
		return
	}
	s.Unchanged = s.Unchanged && !changes
	for _, other := range n.others {
		if theirs := other.lead.clusters[cluster]; changes && theirs.content != "" && theirs.offered != n.own.latest {
			s.Held = cmp.Or(s.Held, "waiting for the rollout of "+other.Source.String()+", which also needs "+n.key.String())
		}
	}

	theirs := n.outcome.Record.Rollout
	if theirs == nil || theirs.Revision(c.Revision).Content != pin.content {
		s.Applied, s.Behind = false, false
		s.Worsen(rollout.Progressing, n.key.String()+" has yet to follow")
		return
	}
	sightDelivery(s, c, n.key.String()+": ")
	sightHealth(s, c)
	s.Ahead = s.Ahead || c.ahead && theirs.Revision(theirs.Target).Content == n.own.latest
}
