// Package model plays the users: it makes random changes in all three dialects, and says what the fleet
// should then hold. It follows the manual, does no I/O, and shares no code with the product.
package model

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"atoll.dev/atoll/campaign/internal/history"
)

// A World is all that users have written. The same seed and calls give the same changes.
type World struct {
	members []string
	rand    *rand.Rand
	// serial numbers names and revisions. It outlives a restore, so that none is used twice.
	serial int
	State
}

// A State is the part of a World that a backup holds.
type State struct {
	// tiers has each member's label.
	tiers map[string]string
	apps  []app
	// configs has the content of each ConfigMap that can be a dependency.
	configs map[string]string
	// ended has the last wishes for what was deleted.
	ended map[history.Place]history.Wish
}

type dialect int

const (
	policy dialect = iota
	federated
	work
)

// Each dialect has a namespace of its own.
var namespaces = [...]string{policy: "policy", federated: "federated", work: "work"}

// An app is one workload or ConfigMap, with whatever places and tailors it. Its slices are never changed in place.
type app struct {
	name     string
	dialect  dialect
	resource string
	content  string
	replicas int32

	// An app goes to the members of its tier if it has one, and otherwise to those named.
	tier  string
	named []string
	// tinted is the member that an override gives other content, if any.
	tinted string
	// unfit and unclaimed are for the time that its placement matches nothing, or it has no policy. Its copies then stay.
	unfit, unclaimed bool

	// claim numbers the policy. A divided app gives the first of its members the weight lead, and the others 1.
	claim    int
	divided  bool
	lead     int32
	tolerant bool
	// needs is the ConfigMap that it refers to, which is one of choices.
	needs   string
	choices []string

	// A work may have a second manifest and a namespace of its own, and may be applied server-side.
	extra, housed, serverSide bool
}

const (
	gold, silver = "gold", "silver"
	// unit can be divided exactly by every sum of weights, so the model needs no rule for rounding.
	unit = 60
)

var sharedConfigs = []string{"shared-0", "shared-1"}

// New returns an empty world of up to four members.
func New(seed uint64, members []string) *World {
	w := &World{members: members, rand: rand.New(rand.NewPCG(seed, 0))} //nolint:gosec // It must repeat.
	w.State = State{tiers: map[string]string{}, configs: map[string]string{}, ended: map[history.Place]history.Wish{}}
	return w
}

// Snapshot returns a State that later changes leave alone.
func (s *State) Snapshot() State {
	return State{maps.Clone(s.tiers), slices.Clone(s.apps), maps.Clone(s.configs), maps.Clone(s.ended)}
}

func (a *app) namespace() string {
	if a.housed {
		return a.name
	}
	return namespaces[a.dialect]
}

func (a *app) key(resource, name string) history.Key {
	return history.Key{Resource: resource, Namespace: a.namespace(), Name: name}
}

func (a *app) runs() bool { return a.resource == history.Deployment }

func (a *app) extraName() string { return a.name + "-extra" }

func (a *app) policyName() string { return fmt.Sprintf("%s-%d", a.name, a.claim) }

// shares reports whether other apps may have the same dependencies.
func (a *app) shares() bool { return slices.Equal(a.choices, sharedConfigs) }

func (a *app) weight(member string) int32 {
	if member == a.named[0] {
		return a.lead
	}
	return 1
}

const tint = "tinted"
