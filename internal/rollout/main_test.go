package rollout

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	api "atoll.dev/atoll/api/atoll/v1alpha1"
)

// TestMain fixes rapid's seed, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// world plays the engine and the members. Contents that start with "bad" never become healthy.
type world struct {
	t        interface{ Fatalf(string, ...any) }
	strategy *Strategy
	now      time.Time
	content  string

	state  *State
	status *api.RolloutStatus
	stored []byte
	writes int

	// has is the content on each cluster, and ready says that it has had time to start.
	has         map[string]string
	ready, away map[string]bool
	// given hears of each write to a cluster, before it is made.
	given func(cluster, content string)
}

func newWorld(t interface{ Fatalf(string, ...any) }, strategy *Strategy) *world {
	w := &world{
		t: t, strategy: strategy, now: time.Unix(1e9, 0).UTC(), content: "first",
		has: map[string]string{}, ready: map[string]bool{}, away: map[string]bool{}, given: func(string, string) {},
	}
	w.become(Begin(w.content))
	w.settle()
	return w
}

func clustersNamed(prefix string, n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprint(prefix, i))
	}
	return names
}

func (w *world) clusters() (all []string) {
	for _, stage := range w.strategy.Stages {
		all = append(all, stage.Clusters...)
	}
	return all
}

func (w *world) become(next *State) {
	if MustStore(w.state, next) {
		w.store(next)
	}
	w.state = next
}

func (w *world) store(state *State) {
	w.stored, _ = json.Marshal(state)
	w.writes++
}

func (w *world) restart() {
	var loaded State
	if err := json.Unmarshal(w.stored, &loaded); err != nil {
		w.t.Fatalf("%v", err)
	}
	w.state = loaded.Reloaded()
}

func (w *world) contentAt(revision string) string { return w.state.Revision(revision).Content }

// settle has passes until one changes nothing.
func (w *world) settle() {
	for range 100 {
		holders := sets.KeySet(w.has)
		w.become(w.state.Aim(Aim{Policy: "test", Strategy: w.strategy, Content: w.content, Holders: holders, Now: w.now}))
		seen := map[string]Sighting{}
		for _, cluster := range w.clusters() {
			if !holders.Has(cluster) {
				// Its entry into the ledger is a write.
				w.has[cluster] = ""
				w.store(w.state)
			}
			seen[cluster] = w.deliver(cluster)
		}
		result := w.state.Step(View{Strategy: w.strategy, Seen: seen, Now: w.now})
		if w.status = result.Status; result.State == w.state {
			return
		}
		w.become(result.State)
	}
	w.t.Fatalf("the rollout does not come to rest: %+v", w.state)
}

func (w *world) deliver(cluster string) Sighting {
	place := w.state.Place(cluster)
	want := w.contentAt(place.Revision)
	if place.Revision != "" && want == "" {
		w.t.Fatalf("%s is kept at %s, which is lost", cluster, place.Revision)
	}
	if w.away[cluster] {
		return Sighting{Health: Progressing, Away: true}
	}
	if !place.Unsure && w.has[cluster] != want {
		w.given(cluster, want)
		w.has[cluster], w.ready[cluster] = want, false
	}
	has := w.has[cluster]
	s := Sighting{Applied: has == want, Behind: has == want, Ahead: has != want && has == w.content}
	if !s.Applied || !w.ready[cluster] || strings.HasPrefix(has, "bad") {
		s.Health = Progressing
	}
	return s
}

func (w *world) steer(verb api.RolloutVerb) (done bool) {
	r := Request{Verb: verb, Revision: w.status.Revision, Stage: w.status.Stage}
	if r.Check(w.status) != nil {
		return false
	}
	w.become(w.state.Steer(r, w.now))
	return true
}

// pass lets time go by, in which every cluster starts what it has.
func (w *world) pass(d time.Duration) {
	for cluster := range w.has {
		w.ready[cluster] = true
	}
	w.now = w.now.Add(d)
	w.settle()
}

// finish does all that a willing person would, and fails unless every cluster ends up with the content.
func (w *world) finish() {
	for range 4*len(w.has) + 20 {
		w.steer(api.RolloutApprove)
		w.pass(time.Minute)
	}
	for _, cluster := range w.clusters() {
		if w.has[cluster] != w.content || w.status.Phase != api.RolloutComplete {
			w.t.Fatalf("%s has %s, not %s: %+v", cluster, w.has[cluster], w.content, w.status)
		}
	}
	if len(w.state.Revisions) != 1 {
		w.t.Fatalf("revisions are kept that nothing needs: %+v", w.state)
	}
}
