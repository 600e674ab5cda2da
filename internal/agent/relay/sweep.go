package relay

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
)

// sweepAfter is how long a hub has to speak of a holding, which is ample for one that has just started.
//
// An agent can hold orders that its hub knows nothing of, if either was restored from a backup. Left alone
// it would put those objects back for ever. Sweeping an order too early only makes it travel again.
const sweepAfter = 10 * time.Minute

// sweepNow makes a call's sweep due.
func (s *StandIn) sweepNow(c *call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c.sweeping = true
	c.due.add()
}

// sweep gives up the holdings that no want has claimed, if that is due.
func (s *StandIn) sweep(c *call) []command {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !c.sweeping || len(c.places) == 0 {
		return nil
	}
	line := command{Sweep: slices.Sorted(maps.Keys(c.places))}
	c.holdings, c.places = nil, nil
	return []command{line}
}

// spellOut replaces each sweep in a batch with a Forget for each of its objects.
func (k *Keeper) spellOut(batch []command) (spelled []command) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, c := range batch {
		if c.Sweep == nil {
			spelled = append(spelled, c)
			continue
		}
		swept := sets.New(c.Sweep...)
		for key := range k.kept {
			if swept.Has(sum(key)) {
				spelled = append(spelled, command{Forget: &key})
			}
		}
	}
	return spelled
}
