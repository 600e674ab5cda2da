package rollout

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	api "atoll.dev/atoll/api/atoll/v1alpha1"
)

func drawStrategy(t *rapid.T) *Strategy {
	s := &Strategy{Delay: time.Second}
	for i := range rapid.IntRange(1, 3).Draw(t, "stages") {
		name := string(rune('a' + i))
		s.Stages = append(s.Stages, Stage{
			Name: name, Clusters: clustersNamed(name, rapid.IntRange(1, 4).Draw(t, "clusters")), Approval: rapid.Bool().Draw(t, "approval"),
			Concurrency: rapid.IntRange(0, 2).Draw(t, "concurrency"), Deadline: 10 * time.Minute,
			Soak: time.Duration(rapid.IntRange(0, 2).Draw(t, "soak")) * time.Minute,
		})
	}
	return s
}

// Whatever people, members and the hub's own restarts do, a cluster gets a change only when every rule allows it.
func TestNoClusterGetsAChangeOutOfTurn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, drawStrategy(t))
		good, edits, stopped := "first", 0, false
		approved, released := map[string]bool{}, map[string]bool{}

		w.given = func(cluster, content string) {
			at := int(cluster[0] - 'a')
			stage, newcomer := w.strategy.Stages[at], w.has[cluster] == ""
			switch {
			case content == good && (newcomer || w.state.Undone || w.away[cluster] || released[cluster+content]):
				return
			case strings.HasPrefix(content, "bad") && at > 0:
				t.Fatalf("%s, past the first stage, is given %s", cluster, content)
			case content != w.content && !released[cluster+content]:
				t.Fatalf("%s is taken from %s to %s, while the source has %s", cluster, w.has[cluster], content, w.content)
			case stage.Approval && !approved[stage.Name+content]:
				t.Fatalf("%s is given %s without approval", cluster, content)
			case stopped && !released[cluster+content]:
				t.Fatalf("%s is given %s during a pause or a halt", cluster, content)
			}
			starting := slices.DeleteFunc(slices.Clone(stage.Clusters), func(c string) bool { return w.has[c] != content || w.ready[c] })
			if stage.Concurrency > 0 && len(starting) >= stage.Concurrency && !w.state.Stages[stage.Name].Passed && !released[cluster+content] {
				t.Fatalf("%s is given %s while %v have their turn", cluster, content, starting)
			}
		}
		anyCluster := func(t *rapid.T) string { return rapid.SampledFrom(w.clusters()).Draw(t, "cluster") }
		t.Repeat(map[string]func(*rapid.T){
			"edit": func(t *rapid.T) {
				edits++
				w.content = fmt.Sprint(rapid.SampledFrom([]string{"fine", "bad"}).Draw(t, "kind"), edits)
				stopped = w.state.Paused
			},
			"wait": func(t *rapid.T) {
				w.pass(time.Duration(rapid.SampledFrom([]int{1, 2, 11}).Draw(t, "minutes")) * time.Minute)
			},
			"go on": func(*rapid.T) {
				if w.steer(api.RolloutApprove) {
					approved[w.status.Stage+w.content] = true
				}
				w.pass(time.Minute)
			},
			"steer": func(t *rapid.T) {
				verb := rapid.SampledFrom([]api.RolloutVerb{api.RolloutPause, api.RolloutResume, api.RolloutUndo}).Draw(t, "verb")
				if w.steer(verb) && verb == api.RolloutUndo {
					clear(approved)
					for _, cluster := range w.clusters() {
						released[cluster+good] = true
					}
				}
				stopped = w.state.Paused
			},
			"restart": func(*rapid.T) { w.restart() },
			"link":    func(t *rapid.T) { cluster := anyCluster(t); w.away[cluster] = !w.away[cluster] },
			"join": func(t *rapid.T) {
				stage := &w.strategy.Stages[anyCluster(t)[0]-'a']
				stage.Clusters = clustersNamed(stage.Name, len(stage.Clusters)+1)
			},
			"": func(t *rapid.T) {
				w.settle()
				stopped = w.state.Paused || w.status.Phase.GivenUp()
				if good = w.contentAt(w.state.Good); strings.HasPrefix(good, "bad") {
					t.Fatalf("%s counts as good", good)
				}
				// One that is away when its revision is settled gets it later.
				for _, cluster := range w.clusters() {
					if w.away[cluster] {
						released[cluster+w.contentAt(w.state.Place(cluster).Revision)] = true
					}
				}
			},
		})

		w.given = func(string, string) {}
		clear(w.away)
		w.content = "last"
		w.steer(api.RolloutResume)
		w.finish()
	})
}

func TestWritesDoNotGrowWithClusters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shape, standing := drawStrategy(t), rapid.Bool().Draw(t, "standing")
		writesWith := func(clusters int) int {
			s := &Strategy{Stages: slices.Clone(shape.Stages), Standing: standing}
			for i := range s.Stages {
				s.Stages[i].Clusters = clustersNamed(s.Stages[i].Name, clusters)
			}
			w := newWorld(t, s)
			w.finish()
			w.content, w.writes = "second", 0
			w.finish()
			return w.writes
		}
		if few, many := writesWith(3), writesWith(12); few != many {
			t.Fatalf("a rollout costs %d writes with 3 clusters in each stage, and %d with 12", few, many)
		}
	})
}

func TestSoakStartsOverAfterARelapse(t *testing.T) {
	w := newWorld(t, &Strategy{Stages: []Stage{{Name: "a", Clusters: []string{"a"}, Soak: time.Hour}, {Name: "b", Clusters: []string{"b"}}}})
	w.content = "second"
	w.settle()
	w.pass(0)
	w.pass(59 * time.Minute)
	w.ready["a"] = false
	w.settle()
	w.pass(0)
	w.restart()
	if w.pass(59 * time.Minute); w.has["b"] != "first" || w.status.Phase != api.RolloutSoaking {
		t.Fatalf("b has %s: %+v", w.has["b"], w.status)
	}
	if w.pass(time.Minute); w.has["b"] != "second" {
		t.Fatalf("b has %s: %+v", w.has["b"], w.status)
	}
}

func TestToleratedFailureGetsTheChangeWhenItsStageIsPassed(t *testing.T) {
	w := newWorld(t, &Strategy{Stages: []Stage{{Name: "a", Clusters: []string{"a0", "a1"}, Concurrency: 1, MaxFailures: 1, Deadline: time.Minute}}})
	w.content, w.away["a0"] = "second", true
	w.settle()
	if w.pass(time.Second); w.has["a1"] != "second" || w.status.Phase != api.RolloutProgressing {
		t.Fatalf("a1 has %s: %+v", w.has["a1"], w.status)
	}
	if w.pass(time.Minute); w.status.Phase != api.RolloutComplete {
		t.Fatalf("%+v", w.status)
	}
	clear(w.away)
	w.finish()
}

func TestStandingStrategyStagesTheFirstDeliveryAndRecoversByItself(t *testing.T) {
	w := newWorld(t, &Strategy{Standing: true, Stages: []Stage{
		{Name: "a", Clusters: []string{"a0", "a1"}, Concurrency: 1, MinSuccess: time.Hour, Deadline: time.Minute},
		{Name: "b", Track: "other", Clusters: []string{"b0"}},
	}})
	expect := func(phase api.RolloutPhase, has string) {
		t.Helper()
		if got := fmt.Sprint(w.has); got != has || w.status.Phase != phase {
			t.Fatalf("the clusters have %s, not %s: %+v", got, has, w.status)
		}
	}
	expect(api.RolloutProgressing, "map[a0:first a1: b0:first]")
	w.now = w.now.Add(time.Minute)
	w.settle()
	expect(api.RolloutHalted, "map[a0:first a1: b0:first]")
	w.pass(time.Minute)
	expect(api.RolloutProgressing, "map[a0:first a1: b0:first]")
	w.pass(time.Hour)
	expect(api.RolloutProgressing, "map[a0:first a1:first b0:first]")
}

func TestANewClusterGetsTheGoodRevisionOfARolloutThatStandsStill(t *testing.T) {
	halted := newWorld(t, &Strategy{Stages: []Stage{{Name: "a", Clusters: []string{"a0"}}, {Name: "b", Clusters: []string{"b0"}, Deadline: time.Minute}}})
	halted.content, halted.away["b0"] = "second", true
	undone := newWorld(t, &Strategy{Standing: true, Stages: []Stage{{Name: "a", Clusters: []string{"a0"}}}})
	undone.finish()
	undone.content = "bad"
	for phase, w := range map[api.RolloutPhase]*world{api.RolloutHalted: halted, api.RolloutUndone: undone} {
		for range 3 {
			w.pass(time.Minute)
		}
		if phase == api.RolloutUndone {
			w.steer(api.RolloutUndo)
		}
		w.strategy.Stages[0].Clusters = []string{"a0", "a1"}
		if w.settle(); w.has["a1"] != "first" || w.status.Phase != phase {
			t.Errorf("while the rollout is to be %s, a new cluster gets %q: %+v", phase, w.has["a1"], w.status)
		}
	}
	if b0 := halted.status.Stages[1].Clusters[0]; b0.Phase != api.RolloutFailed {
		t.Errorf("the cluster that halted the rollout says %+v", b0)
	}
}
