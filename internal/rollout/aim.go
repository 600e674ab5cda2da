package rollout

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"atoll.dev/atoll/internal/object"
)

// Aim is what a source asks for now.
type Aim struct {
	Policy string
	// Strategy is nil for a source that has no stages of its own, and keeps revisions only for those who need it.
	Strategy *Strategy
	Content  string
	// Dependencies are all that any copy refers to, in order of key.
	Dependencies []Dependency
	// Kept are the contents that other sources' revisions need.
	Kept sets.Set[string]
	// Holders are the clusters that had a copy before this decision.
	Holders sets.Set[string]
	Now     time.Time
}

// Dependency is an object with its good and its latest content, which are empty while they are not known.
type Dependency struct {
	Key          object.Key
	Good, Latest string
}

// Begin returns the State of a source whose clusters have the given content, if they have any.
func Begin(content string) *State {
	s := &State{}
	s.Target = s.add(Revision{Content: content})
	s.Good = s.Target
	return s
}

// Aim starts a rollout if the source has changed, and gives a place to each cluster that is new to it.
func (s *State) Aim(aim Aim) *State {
	return s.edit(func(next *State) {
		next.Policy = aim.Policy
		if latest := next.meet(aim); !latest.same(next.Revision(next.Target)) {
			next.retarget(latest, aim)
		}
		if aim.Strategy == nil {
			next.Paused = false
			next.complete()
		} else {
			next.admit(aim)
		}
		next.trim(aim.Kept)
	})
}

// meet returns the source's latest revision. A dependency that is met for the first time
// is no change, so it joins every revision at its good content.
func (s *State) meet(aim Aim) Revision {
	latest, target := Revision{Content: aim.Content}, s.Revision(s.Target)
	latest.Needs = pinned(aim.Dependencies, func(d Dependency) string { return cmp.Or(d.Latest, target.Pin(d.Key)) })
	for i, r := range s.Revisions {
		s.Revisions[i].Needs = pinned(aim.Dependencies, func(d Dependency) string { return cmp.Or(r.Pin(d.Key), d.Good) })
	}
	return latest
}

func pinned(dependencies []Dependency, pin func(Dependency) string) (needs []Need) {
	for _, d := range dependencies {
		if content := pin(d); content != "" {
			needs = append(needs, Need{Key: d.Key, Content: content})
		}
	}
	return needs
}

func (r Revision) same(other Revision) bool {
	return r.Content == other.Content && slices.Equal(r.Needs, other.Needs)
}

// add makes a revision the last in the list, and returns its name.
func (s *State) add(r Revision) string {
	if good := s.Revision(s.Good); r.same(good) {
		r = good
	} else if i := slices.IndexFunc(s.Revisions, r.same); i >= 0 {
		r = s.Revisions[i]
	} else {
		// A revision keeps its name when it meets a dependency, so the name may be taken.
		for r.Name == "" || s.Revision(r.Name).Name != "" {
			r.Name = fmt.Sprintf("%.5x", sha256.Sum256(fmt.Append(nil, r)))
		}
	}
	s.Revisions = append(slices.DeleteFunc(s.Revisions, func(other Revision) bool { return other.Name == r.Name }), r)
	return r.Name
}

// retarget starts over at the first stage. Each cluster keeps what it has until its turn.
func (s *State) retarget(latest Revision, aim Aim) {
	for cluster := range aim.Holders {
		place := s.Place(cluster)
		s.Places[cluster] = Place{Revision: place.Revision, Unsure: place.Unsure}
	}
	s.Target = s.add(latest)
	s.restart(aim.Now)
	if returned := s.Target == s.Good && (aim.Strategy == nil || !aim.Strategy.Standing); returned || len(aim.Holders) == 0 {
		s.complete()
	}
}

func (s *State) restart(now time.Time) {
	s.Started, s.Undone, s.Halt = now, false, Halt{}
	clear(s.Stages)
}

func (s *State) complete() {
	s.Good = s.Target
	s.restart(time.Time{})
	clear(s.Places)
}

// admit gives a new cluster the revision of its stage, or the good one while the rollout stands still, and forgets those that have left.
func (s *State) admit(aim Aim) {
	staged, underWay := sets.Set[string]{}, s.UnderWay()
	for i := range aim.Strategy.Stages {
		stage := &aim.Strategy.Stages[i]
		staged.Insert(stage.Clusters...)
		for _, cluster := range stage.Clusters {
			switch {
			case aim.Holders.Has(cluster):
			case aim.Strategy.Standing && !s.Undone:
				s.Places[cluster] = Place{}
			case s.Stages[stage.Name].Passed && s.Halt == (Halt{}) && !s.Paused:
				s.Places[cluster] = Place{Revision: s.Target, Turn: Arrived}
			case underWay:
				s.Places[cluster] = Place{Revision: s.Good}
			}
		}
	}
	// With no cluster at all, the old places stay: they are what keeps an unproven revision from counting as good.
	if len(staged) > 0 {
		maps.DeleteFunc(s.Places, func(cluster string, _ Place) bool { return !staged.Has(cluster) && !aim.Holders.Has(cluster) })
	}
	if !s.UnderWay() {
		s.complete()
	}
}

// trim drops the revisions that nothing is kept at, and that nothing could go back to.
func (s *State) trim(kept sets.Set[string]) {
	used := sets.New(s.Good, s.Target)
	for _, place := range s.Places {
		used.Insert(place.Revision)
	}
	s.Revisions = slices.DeleteFunc(s.Revisions, func(r Revision) bool { return !used.Has(r.Name) && !kept.Has(r.Content) })
}
