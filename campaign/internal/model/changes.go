package model

import (
	"fmt"
	"slices"

	"atoll.dev/atoll/campaign/internal/history"
)

// population is how many apps there are at most.
const population = 24

// A Change is what a user does in one step.
type Change struct {
	// Kind is the sort of change, and Text says all of it.
	Kind, Text string
	// Lodger, if set, is where a stranger is to move in beforehand.
	Lodger   *history.Place
	Requests []Request
}

// edits are the changes to a standing app. Each returns nil if it does not apply to that one.
var edits = []struct {
	kind   string
	weight int
	edit   func(*World, *app) []Request
}{
	{"edit", 3, (*World).edit},
	{"scale", 2, (*World).scale},
	{"move by placement", 8, (*World).move},
	{"override", 2, (*World).override},
	{"switch dependency", 4, (*World).repoint},
	{"edit dependency", 2, (*World).editDependency},
	{"add or drop a manifest", 3, (*World).toggleExtra},
	{"delete policy", 1, (*World).unclaim},
	{"match no cluster", 1, (*World).misplace},
}

// Setup returns the change that all others build on.
func (w *World) Setup() Change {
	requests := namespaceRequests()
	for i, member := range w.members {
		w.tiers[member] = []string{gold, silver}[i%2]
		requests = append(requests, labelRequest(member, w.tiers[member]))
	}
	for _, name := range sharedConfigs {
		requests = append(requests, w.writeConfig(name))
	}
	return Change{Kind: "set up", Text: "set up namespaces and labels", Requests: requests}
}

// Next makes a random change.
func (w *World) Next() Change {
	for {
		if c := w.try(); c.Requests != nil {
			return c
		}
	}
}

func (w *World) try() Change {
	i := w.rand.IntN(population)
	if i >= len(w.apps) {
		return w.create()
	}
	a := &w.apps[i]
	switch roll := w.rand.IntN(100); {
	case a.unfit || a.unclaimed:
		return w.mend(a)
	case roll < 2:
		return w.relabel()
	case roll < 6:
		return w.delete(i, roll < 3 && !a.shares())
	}
	e := pick(w, edits)
	if w.rand.IntN(8) >= e.weight {
		return Change{}
	}
	requests := e.edit(w, a)
	return Change{Kind: e.kind, Text: e.kind + ": " + a.String(), Requests: requests}
}

// Mend gives every app a policy that fits, so that the outcome does not depend on what the hub saw when.
func (w *World) Mend() Change {
	all := Change{Kind: "mend", Text: "mend every policy"}
	for i := range w.apps {
		if a := &w.apps[i]; a.unfit || a.unclaimed {
			all.Requests = append(all.Requests, w.mend(a).Requests...)
		}
	}
	return all
}

func (w *World) mend(a *app) Change {
	a.unfit, a.unclaimed = false, false
	return Change{Kind: "mend", Text: "mend: " + a.String(), Requests: a.placementRequests()}
}

func (w *World) create() Change {
	a := app{dialect: pick(w, []dialect{policy, policy, federated, work}), resource: history.ConfigMap, content: w.revision()}
	a.name = fmt.Sprintf("%s-%d", namespaces[a.dialect], w.serial)
	if w.rand.IntN(4) > 0 {
		a.resource, a.replicas = history.Deployment, w.count()
	}
	var requests []Request
	switch {
	case a.dialect == work:
		a.named, a.extra, a.housed, a.serverSide = []string{pick(w, w.members)}, w.flip(), w.flip(), w.flip()
	case a.dialect == policy && a.runs():
		a.divided = w.flip()
		a.tolerant, a.choices = a.divided || w.flip(), sharedConfigs
		if w.flip() {
			a.choices = []string{a.name + "-env-0", a.name + "-env-1"}
			requests = append(requests, w.writeConfig(a.choices[0]), w.writeConfig(a.choices[1]))
		}
		a.needs = pick(w, a.choices)
	}
	if a.dialect != work {
		w.place(&a)
	}
	if requests = append(requests, a.sourceRequest()); a.dialect == policy {
		requests = slices.Insert(requests, w.rand.IntN(len(requests)+1), a.policyRequest())
	}
	w.apps = append(w.apps, a)
	return Change{Kind: "create", Text: "create: " + a.String(), Requests: requests}
}

func (w *World) delete(i int, orphan bool) Change {
	a := w.apps[i]
	w.end(&a, orphan)
	w.apps = slices.Delete(w.apps, i, i+1)
	c := Change{Kind: "delete", Requests: a.deleteRequests(orphan)}
	if orphan {
		c.Kind = "orphan"
	} else if a.housed && w.flip() {
		c.Lodger = &history.Place{Member: a.named[0], Key: a.key(history.Deployment, a.name+"-lodger")}
	}
	c.Text = c.Kind + ": " + a.name
	return c
}

// relabel leaves no tier empty.
func (w *World) relabel() Change {
	member := pick(w, w.members)
	if len(w.inTier(w.tiers[member])) == 1 {
		return Change{}
	}
	w.tiers[member] = map[string]string{gold: silver, silver: gold}[w.tiers[member]]
	text := fmt.Sprintf("move by label: %s is %s", member, w.tiers[member])
	return Change{Kind: "move by label", Text: text, Requests: []Request{labelRequest(member, w.tiers[member])}}
}
