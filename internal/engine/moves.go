package engine

import (
	"fmt"
	"slices"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/engine/occupancy"
	"atoll.dev/atoll/internal/moment"
)

// Why a move leaves a copy as it is.
const (
	holdMoving   = "the old copy is kept until the object is healthy wherever it should be"
	holdNever    = atoll.KeptForGood + " purgeMode is Never"
	holdDirectly = "waiting for the old copy to go first, because purgeMode is Directly"
	holdSibling  = "the old copy is kept while a workload of its policy is there"
	holdUsed     = "the old copy is kept while a workload there refers to it"
)

// size sets the replicas that each wanted copy is sent. One whose share fell for any reason but
// a smaller total keeps its count until the others have grown.
func (s *situation) size(d *decision) {
	next := d.record
	shifted, kept := false, false
	for _, c := range next.Ledger.All() {
		share, targeted := next.Target(c.Cluster)
		before, wasTargeted := s.last.Target(c.Cluster)
		rose, fell := share.Replicas > before.Replicas, share.Replicas < before.Replicas
		shifted = shifted || targeted && (rose || fell && next.Replicas >= s.last.Replicas)
		kept = kept || wasTargeted && c.Replicas > before.Replicas
	}
	arrived := s.grown && slices.Equal(next.Targets, s.last.Targets)
	moving := shifted || kept && !arrived
	var lacking map[string]bool
	if moving {
		lacking = s.reported.lacking()
	}

	for _, c := range next.Ledger.All() {
		share, targeted := next.Target(c.Cluster)
		switch {
		case !targeted:
		case moving && (c.UID != "" || !lacking[c.Cluster]) && min(c.Replicas, next.Replicas) > share.Replicas:
			c.Replicas = min(c.Replicas, next.Replicas)
			d.remark(c.Cluster, Remark{Text: fmt.Sprintf("keeps %d replicas until the other clusters' are healthy", c.Replicas), Stuck: true})
		default:
			c.Replicas = share.Replicas
		}
	}
}

// lacking returns the clusters that have been seen to have no copy. An empty UID in the ledger
// does not say that, since UIDs are stored only once every member has settled.
func (o *Outcome) lacking() map[string]bool {
	if o == nil {
		return nil
	}
	clusters := map[string]bool{}
	for i := range o.Copies {
		if c := &o.Copies[i]; c.Phase >= deliver.Done && c.Found != deliver.Unseen && c.UID == "" {
			clusters[c.Cluster] = true
		}
	}
	return clusters
}

// progress is how far the wanted copies have come.
type progress struct {
	// applied, serving and healthy are about all of them.
	applied, serving, healthy bool
	// large counts those that have more replicas than their share, and grown says that they may shrink.
	large int
	grown bool
}

func (p *pass) progress(copies []Copy) progress {
	placed := p.Reason == "" && len(p.Gaps) == 0
	g := progress{applied: placed, serving: placed, healthy: placed, grown: placed}
	moving := slices.ContainsFunc(copies, func(c Copy) bool {
		share, _ := p.record.Target(c.Cluster)
		return c.Entry.Replicas > share.Replicas
	})
	largeAreReady := true
	for i := range copies {
		c := &copies[i]
		share, targeted := p.record.Target(c.Cluster)
		if !targeted || p.early(slot{c.Want.Key(), c.Cluster}) {
			continue
		}
		healthy := c.Applied() && c.Seen.Healthy
		if healthy && moving && p.fallsShort(c, share.Replicas) {
			healthy = false
			c.Remark = Remark{Text: fmt.Sprintf("runs %d of its %d replicas, as its count is its own; scale it there", c.Seen.Replicas, share.Replicas), Stuck: true}
		}
		g.applied, g.serving, g.healthy = g.applied && c.Applied(), g.serving && c.Present && c.Seen.Serving, g.healthy && healthy
		if c.Entry.Replicas > share.Replicas {
			g.large++
			largeAreReady = largeAreReady && (healthy || countPods(&c.Report).Ready >= share.Replicas)
		} else {
			g.grown = g.grown && healthy
		}
	}
	// Where several shrink, each relies on the others too.
	g.grown = g.grown && (g.large < 2 || largeAreReady)
	return g
}

// fallsShort reports whether an autoscaler, a label or an override keeps a copy below its share.
func (p *pass) fallsShort(c *Copy, share int32) bool {
	counted := c.Seen.Replicas > 0 || !c.Seen.Serving && !c.Seen.Finished
	return counted && c.Seen.Replicas < share && p.record.Rules.Divides()
}

// holdOld says why a copy that a move has left behind may not go yet, or returns "".
func (p *pass) holdOld(c *Copy, g progress) string {
	member := p.fleet.peers[c.Cluster]
	switch {
	case member.state.Conn == nil:
		// Its return may undo the move, and that must be decided before anything is deleted.
		return holdMoving
	case p.waitFor(c.Cluster, occupancy.Needing(c.Want.Key())):
		return holdUsed
	case c.Entry.Attached:
		return ""
	case !p.record.Runs && c.Entry.Policy != "" && p.waitFor(c.Cluster, occupancy.WorkloadsOf(c.Entry.Policy)):
		return holdSibling
	}

	_, seen := member.deliverer.Report(c.Want.Key())
	if c.Entry.Evicted != nil {
		mode, grace := p.record.Rules.Purge(c.Entry.Evicted)
		end := c.Entry.Evicted.Since.Add(grace)
		switch {
		case mode == policy.PurgeNever:
			return holdNever
		case mode == policy.PurgeDirectly:
			return ""
		case p.now.Before(end):
			p.due, g.applied = moment.Earliest(p.due, end), false
		case seen.Present && !seen.Seen.Healthy && (!seen.Seen.Serving || g.serving):
			return ""
		}
	}
	if g.healthy || g.applied && seen.Present && !seen.Seen.Serving {
		return ""
	}
	return holdMoving
}

// purging reports whether an evicted copy must be gone before anything else is written.
func (p *pass) purging(copies []Copy) bool {
	for i := range copies {
		if c := &copies[i]; c.Want.Action.Removes() && c.Entry.Evicted != nil {
			if mode, _ := p.record.Rules.Purge(c.Entry.Evicted); mode == policy.PurgeDirectly {
				return true
			}
		}
	}
	return false
}
