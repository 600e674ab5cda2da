package engine

import (
	"cmp"
	"slices"

	"atoll.dev/atoll/internal/deliver"
)

// inTiers returns the wanted copies, those of earlier tiers first.
func (p *pass) inTiers(copies []Copy) []*Copy {
	wanted := make([]*Copy, 0, len(copies))
	for i := range copies {
		if !copies[i].Want.Action.Removes() {
			wanted = append(wanted, &copies[i])
		}
	}
	if len(p.intent.Handling) > 1 {
		slices.SortStableFunc(wanted, func(a, b *Copy) int { return cmp.Compare(p.tierOf(a), p.tierOf(b)) })
	}
	return wanted
}

func (p *pass) tierOf(c *Copy) int {
	return p.staging.at(c.Cluster, p.intent).Handling[c.Want.Key()].Tier
}

// tier follows copies through inTiers. One that is stuck holds nothing up.
type tier struct {
	number int
	// earlier and present are the first unfinished copies before the tier, and in it.
	earlier, present *Copy
}

// delays reports whether a copy's want must wait, and if so gives the copy its phase.
func (s *tier) delays(p *pass, c *Copy) bool {
	if number := p.tierOf(c); number != s.number {
		*s = tier{number: number, earlier: cmp.Or(s.earlier, s.present)}
	}
	if s.earlier == nil {
		return false
	}
	if given, _ := p.fleet.peers[c.Cluster].deliverer.Report(c.Want.Key()); given.Manifest.Same(c.Want.Manifest) {
		return false
	}
	c.Phase = s.earlier.Phase
	return true
}

func (s *tier) note(c *Copy) {
	if s.present == nil && c.Phase < deliver.Done {
		s.present = c
	}
}
