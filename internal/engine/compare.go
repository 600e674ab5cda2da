package engine

import (
	"cmp"
	"reflect"

	"k8s.io/apimachinery/pkg/util/sets"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/rollout"
)

// comparison says where revisions make a difference. An override, for one, may change few clusters.
type comparison struct {
	// behind has the copies that are not as the source asks now, each with the digest that it would have.
	behind map[slot]string
	// changed are the clusters on which the source differs from its good revision.
	changed sets.Set[string]
	// unsent are the manifests that were made only to be compared.
	unsent map[slotAt]*tailored
}

type slotAt struct {
	slot
	intent *Intent
}

// version is a slot under one intent.
type version struct {
	intent *Intent
	*tailored
}

// compare holds what a slot is sent against the latest revision and the good one.
func (f *fitting) compare(g *staging, at slot, c *binding.Copy, sent version) {
	if g.unsent == nil {
		g.comparison = comparison{behind: map[slot]string{}, changed: sets.Set[string]{}, unsent: map[slotAt]*tailored{}}
	}
	under := func(intent *Intent) version {
		if intent == sent.intent {
			return sent
		}
		key := slotAt{at, intent}
		var last *tailored
		if f.staging != nil {
			last = f.staging.unsent[key]
		}
		g.unsent[key] = f.fit(intent, at, c, last)
		return version{intent, cmp.Or(g.unsent[key], untailored)}
	}
	differ := func(a, b version) bool {
		return digestOf(a.manifest) != digestOf(b.manifest) || a.failure != b.failure || a.intent.Rules.Executor != b.intent.Rules.Executor ||
			!reflect.DeepEqual(a.intent.Handling[at.object].manner(), b.intent.Handling[at.object].manner())
	}

	latest, state := under(g.intent), f.next.Rollout
	if differ(sent, latest) {
		g.behind[at] = digestOf(latest.manifest)
	}
	if state.UnderWay() && differ(under(g.intents[state.Revision(state.Good).Content]), latest) {
		g.changed.Insert(at.cluster)
	}
	if g.posts[at.cluster].Turn == rollout.Queued {
		// Entered for the whole stage at once, or each turn would cost a write.
		f.enterNeeds(c, latest.tailored)
	}
}
