package rollout

import (
	"maps"
	"reflect"
	"slices"
	"time"

	"atoll.dev/atoll/internal/object"
)

// State is the part of a source's record that is about its rollout. Its JSON is part of the data
// folder's format. A State that has been shared is never changed.
type State struct {
	// Policy names the one that stages the source, if one does.
	Policy string `json:"policy,omitzero"`
	// Revisions are those still in use, from the oldest to the Target.
	Revisions []Revision `json:"revisions"`
	// Good is the last revision to have passed every stage, and Target has been the latest since Started.
	Good    string    `json:"good,omitzero"`
	Target  string    `json:"target"`
	Started time.Time `json:"started,omitzero"`

	// Paused outlasts a new Target. Undone and Halt do not.
	Paused bool `json:"paused,omitzero"`
	Undone bool `json:"undone,omitzero"`
	Halt   Halt `json:"halt,omitzero"`
	// Stages are by name.
	Stages map[string]Passage `json:"stages,omitempty"`
	// Places are by cluster, and empty unless a change is under way. A cluster without one has the Target.
	Places map[string]Place `json:"places,omitempty"`
}

// Revision is a source together with what it depends on.
type Revision struct {
	Name string `json:"name"`
	// Content is the digest under which the source's own part is stored.
	Content string `json:"content"`
	// Needs are in order of key.
	Needs []Need `json:"needs,omitempty"`
}

// Need is a dependency at one of its contents.
type Need struct {
	Key     object.Key `json:"key"`
	Content string     `json:"content"`
}

// Halt says where and why a rollout has failed.
type Halt struct {
	Stage string `json:"stage"`
	Why   string `json:"why"`
}

// Passage is how far the Target has come in one stage.
type Passage struct {
	Approved bool      `json:"approved,omitzero"`
	Soaking  time.Time `json:"soaking,omitzero"`
	Passed   bool      `json:"passed,omitzero"`
}

// Place is where one cluster stands.
type Place struct {
	// Revision is what it is to have. It is empty for nothing at all.
	Revision string `json:"revision,omitzero"`
	Turn     Turn   `json:"turn,omitzero"`
	// Since is when it last began to wait for the gate or for a connection, or passed the gate.
	Since time.Time `json:"since,omitzero"`
	// Unsure means that it may have been given a later revision, so nothing may be written to it.
	Unsure bool `json:"unsure,omitzero"`
}

// Turn is how far a cluster has come with the Target.
type Turn string

const (
	// Waiting is for its stage.
	Waiting Turn = ""
	// Queued means that its stage has started. From then on its turn can come without that being
	// stored, which keeps the writes of a rollout from growing with its clusters.
	Queued Turn = "queued"
	// Moving has the Target, and is short of the gate.
	Moving Turn = "moving"
	// Arrived is past the gate.
	Arrived Turn = "arrived"
)

// Released reports whether the cluster's turn has come.
func (p Place) Released() bool {
	return p.Turn == Moving || p.Turn == Arrived
}

// UnderWay reports whether there is a change that has yet to pass every stage. A nil State has none.
func (s *State) UnderWay() bool {
	return s != nil && len(s.Places) > 0
}

// HasQueue reports whether clusters are waiting for their turn in a stage that has started.
func (s *State) HasQueue() bool {
	for _, place := range s.Places {
		if place.Turn == Queued {
			return true
		}
	}
	return false
}

// Place returns a cluster's.
func (s *State) Place(cluster string) Place {
	if place, found := s.Places[cluster]; found {
		return place
	}
	return Place{Revision: s.Target, Turn: Arrived}
}

// Revision returns the one of a name, or the zero one.
func (s *State) Revision(name string) Revision {
	if i := slices.IndexFunc(s.Revisions, func(r Revision) bool { return r.Name == name }); i >= 0 {
		return s.Revisions[i]
	}
	return Revision{}
}

// Contents returns those of the revisions, in order and once each. A nil State has none.
func (s *State) Contents() (contents []string) {
	if s != nil {
		for _, r := range s.Revisions {
			contents = append(contents, r.Content)
		}
	}
	slices.Sort(contents)
	return slices.Compact(contents)
}

// Pin returns the content that a dependency has in the revision, or "" if that is not known.
func (r Revision) Pin(key object.Key) string {
	if i, found := slices.BinarySearchFunc(r.Needs, key, func(n Need, key object.Key) int { return n.Key.Compare(key) }); found {
		return r.Needs[i].Content
	}
	return ""
}

// Reloaded returns what a stored State is worth to a new engine: turns may have come since, and nobody has been watching.
func (s *State) Reloaded() *State {
	return s.edit(func(next *State) {
		for cluster, place := range next.Places {
			if place.Unsure = place.Unsure || place.Turn == Queued; place.Turn != Arrived {
				place.Since = time.Time{}
			}
			next.Places[cluster] = place
		}
	})
}

// MustStore reports whether next may be acted on only once it is stored, given that last may be.
func MustStore(last, next *State) bool {
	if last == next || last == nil || next == nil {
		return last != next
	}
	a, b := *last, *next
	if a.Places, b.Places = nil, nil; !reflect.DeepEqual(a, b) || last.UnderWay() != next.UnderWay() {
		return true
	}
	for cluster, place := range next.Places {
		before := last.Place(cluster)
		foreseen := before.Turn == Queued || before.Unsure
		if place.Revision != before.Revision && !foreseen || place.Turn == Queued && before.Turn != Queued {
			return true
		}
	}
	return false
}

// edit returns a changed copy, or s itself if the change comes to nothing.
func (s *State) edit(change func(next *State)) *State {
	next := *s
	next.Revisions, next.Stages, next.Places = slices.Clone(s.Revisions), map[string]Passage{}, make(map[string]Place, len(s.Places))
	maps.Copy(next.Stages, s.Stages)
	maps.Copy(next.Places, s.Places)
	change(&next)
	if maps.DeleteFunc(next.Stages, func(_ string, p Passage) bool { return p == Passage{} }); len(next.Stages) == 0 {
		next.Stages = nil
	}
	if len(next.Places) == 0 {
		next.Places = nil
	}
	if reflect.DeepEqual(&next, s) {
		return s
	}
	return &next
}
