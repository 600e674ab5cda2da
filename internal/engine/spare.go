package engine

import (
	"cmp"
	"slices"
	"time"

	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/moment"
)

const (
	holdEarlier = "kept until the rollout of a workload that refers to it is over, as an earlier revision may need it"
	// pruneTime, of which up to a second is lost to rounding, lets the edit that a pruning tool made just before show as a rollout.
	pruneTime = 2 * time.Second
)

// spare holds the copy of a deleted dependency while a workload that refers to it there is in
// mid-rollout. It reports whether it is too early to tell.
func (p *pass) spare(c *Copy) (early bool) {
	if !p.record.Deleted || c.Want.Action != deliver.Delete || p.options.Revisions == nil || !p.fleet.stays(c.Cluster) || !namesakes(c.Want.Key(), p.key) {
		return false
	}
	end := p.record.Decided.Add(pruneTime)
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, use := range p.uses[c.Want.Key()] {
		if use.lead == nil {
			continue
		}
		if _, there := use.lead.clusters[c.Cluster]; there && use.lead.underWay {
			c.Want.Hold = cmp.Or(c.Want.Hold, holdEarlier)
			return false
		} else if there && p.now.Before(end) {
			early, p.due = true, moment.Earliest(p.due, end)
		}
	}
	return early
}

// AwaitsRollouts reports whether all that is left of a deleted source is kept for the rollouts of others.
func (o *Outcome) AwaitsRollouts() bool {
	return o.Record.Deleted && !slices.ContainsFunc(o.Copies, func(c Copy) bool { return c.Want.Hold != holdEarlier || c.Phase != deliver.Stuck })
}
