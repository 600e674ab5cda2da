package engine

import (
	"testing"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/deliver"
)

func TestAPlanShowsOnlyTheRemovalsThatItsChangeBringsAbout(t *testing.T) {
	for name, c := range map[string]struct {
		was           deliver.Want
		edited, shown bool
	}{
		"a copy that was wanted":               {was: deliver.Want{Action: deliver.Apply}, shown: true},
		"one that is on its way out":           {was: deliver.Want{Action: deliver.Delete}},
		"one that was to be left running":      {was: deliver.Want{Action: deliver.Release}, shown: true},
		"one that the guard held":              {was: deliver.Want{Action: deliver.Delete, Hold: holdGuarded(&binding.Deselection{})}, shown: true},
		"the old copy of a move":               {was: deliver.Want{Action: deliver.Delete, Hold: holdMoving}},
		"that of a move which an edit may end": {was: deliver.Want{Action: deliver.Delete, Hold: holdMoving}, edited: true, shown: true},
	} {
		c.was.Ref = cart
		outcome := &Outcome{Record: &binding.Record{}, Copies: []Copy{{Cluster: "a", Want: deliver.Want{Ref: cart}}, {Cluster: "b", Want: c.was}}}
		v := &visit{before: outcome, after: outcome}
		if v.leavesAnyway(&Effect{Object: cart.Key(), Edited: c.edited}, &CopyEffect{Cluster: "b", Action: v1alpha1.ActionRemove}) == c.shown {
			t.Errorf("%s is to be shown: %t", name, c.shown)
		}
	}
}
