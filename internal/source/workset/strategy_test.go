package workset

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	workv1alpha1 "open-cluster-management.io/api/work/v1alpha1"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/placement/choice"
	"atoll.dev/atoll/internal/rollout"
	"atoll.dev/atoll/internal/schedule"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

func refOf(t rapid.TB, name, strategy string) (ref workv1alpha1.LocalPlacementReference) {
	if err := yaml.UnmarshalStrict(fmt.Appendf(nil, "{name: %s, rolloutStrategy: %s}", name, strategy), &ref); err != nil {
		t.Fatal(err)
	}
	return ref
}

func decided(groups ...choice.Group) *choice.Decision {
	d := &choice.Decision{Groups: groups}
	for _, group := range groups {
		d.Chosen = append(d.Chosen, group.Clusters...)
	}
	slices.Sort(d.Chosen)
	return d
}

func TestStrategiesBecomeStages(t *testing.T) {
	decision := decided(choice.Group{Name: "east", Clusters: []string{"d", "e"}}, choice.Group{Name: "canary", Clusters: []string{"c"}}, choice.Group{Clusters: []string{"a", "b"}})
	for strategy, want := range map[string][]rollout.Stage{
		"{type: All}": nil,
		"{type: All, all: {progressDeadline: 1m}}": {{Name: "p", Clusters: []string{"d", "e", "c", "a", "b"}, Deadline: time.Minute, MaxFailures: 5}},
		"{type: Progressive, progressive: {maxConcurrency: 30%, maxFailures: 1, minSuccessTime: 1s, mandatoryDecisionGroups: [{groupName: canary}]}}": {
			{Name: "p/1-canary", Clusters: []string{"c"}, MinSuccess: time.Second},
			{Name: "p", Clusters: []string{"a", "b", "d", "e"}, MinSuccess: time.Second, Concurrency: 2, MaxFailures: 1},
		},
		"{type: ProgressivePerGroup, progressivePerGroup: {progressDeadline: None, maxFailures: 100%, mandatoryDecisionGroups: [{groupIndex: 2}]}}": {
			{Name: "p/2", Clusters: []string{"a", "b"}},
			{Name: "p/0-east", Clusters: []string{"d", "e"}, MaxFailures: 2},
			{Name: "p/1-canary", Clusters: []string{"c"}, MaxFailures: 1},
		},
	} {
		var got []rollout.Stage
		if s := newLayout([]workv1alpha1.LocalPlacementReference{refOf(t, "p", strategy)}, []*choice.Decision{decision}).strategy(); s != nil {
			got = s.Stages
		}
		for i := range want {
			want[i].Track = "p"
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", strategy, diff)
		}
	}
}

func TestEachTargetIsInOneStageAndAMissingPlacementDropsNone(t *testing.T) {
	some := rapid.SliceOfDistinct(rapid.SampledFrom([]string{"a", "b", "c", "d", "e", "f"}), rapid.ID)
	rapid.Check(t, func(t *rapid.T) {
		refs, decisions := []workv1alpha1.LocalPlacementReference{refOf(t, "missing", "{type: Progressive}")}, []*choice.Decision{nil}
		last := &binding.Record{}
		want := slices.Sorted(slices.Values(some.Draw(t, "before")))
		for _, cluster := range want {
			last.Targets = append(last.Targets, schedule.Target{Name: cluster})
		}
		for i := range rapid.IntRange(0, 3).Draw(t, "placements") {
			var groups []choice.Group
			for part := range slices.Chunk(some.Draw(t, "chosen"), 2) {
				groups, want = append(groups, choice.Group{Clusters: part}), append(want, part...)
			}
			decisions = append(decisions, decided(groups...))
			refs = append(refs, refOf(t, fmt.Sprint("p", i), rapid.SampledFrom([]string{
				"{type: All}", "{type: ProgressivePerGroup}", "{type: Progressive, progressive: {mandatoryDecisionGroups: [{groupIndex: 1}]}}",
			}).Draw(t, "strategy")))
		}
		want = slices.Compact(slices.Sorted(slices.Values(want)))

		l := newLayout(refs, decisions)
		l.leave(decisions, last, func(string) bool { return true })
		var pinned, staged []string
		for _, target := range l.pin("").Targets {
			pinned = append(pinned, target.Name)
		}
		for _, stage := range l.strategy().Stages {
			staged = append(staged, stage.Clusters...)
		}
		if slices.Sort(staged); !slices.Equal(pinned, want) || !slices.Equal(staged, want) {
			t.Fatalf("pinned %v and staged %v, want %v", pinned, staged, want)
		}
	})
}
