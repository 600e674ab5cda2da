package bundle

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"pgregory.net/rapid"

	"atoll.dev/atoll/internal/source/manifestwork/rule"
)

type manifests = []workv1.ManifestCondition

var now = metav1.Unix(9, 0)

func manifest(ordinal int32, name string, conditions ...metav1.Condition) workv1.ManifestCondition {
	name, version, _ := strings.Cut(name, "@")
	return workv1.ManifestCondition{ResourceMeta: workv1.ManifestResourceMeta{Ordinal: ordinal, Name: name, Version: version}, Conditions: conditions}
}

func since(second int64, name string, status metav1.ConditionStatus) metav1.Condition {
	return metav1.Condition{Type: name, Status: status, LastTransitionTime: metav1.Unix(second, 0)}
}

func with(c metav1.Condition, reason string, generation int64) metav1.Condition {
	c.Reason, c.Message, c.ObservedGeneration = reason, reason, generation
	return c
}

func counting(m workv1.ManifestCondition, count int64) workv1.ManifestCondition {
	m.StatusFeedbacks.Values = []workv1.FeedbackValue{{Name: "n", Value: workv1.FieldValue{Integer: &count}}}
	return m
}

func TestMergeManifests(t *testing.T) {
	t.Parallel()
	at := func(second int64) metav1.Condition { return since(second, "Applied", yes) }
	synced := func(second int64) metav1.Condition { return since(second, rule.FeedbackSynced, yes) }
	for name, c := range map[string]struct{ old, entries, want manifests }{
		"the result has the new entries, in their order": {
			manifests{manifest(0, "a", at(1)), manifest(1, "b", at(2)), manifest(2, "c", at(3))},
			manifests{manifest(0, "c", at(0)), manifest(1, "a", at(0))},
			manifests{manifest(0, "c", at(3)), manifest(1, "a", at(1))},
		},
		"the whole identity matches among twins": {
			manifests{manifest(0, "a", at(1)), manifest(1, "a", at(2))}, manifests{manifest(1, "a", at(0))}, manifests{manifest(1, "a", at(2))},
		},
		"twins do not match without the ordinal": {
			manifests{manifest(0, "a", at(1)), manifest(1, "a", at(2))}, manifests{manifest(2, "a", at(0))}, manifests{manifest(2, "a", at(9))},
		},
		"an empty identity matches only with its ordinal": {
			manifests{manifest(0, "", at(1))}, manifests{manifest(0, "", at(0)), manifest(1, "", at(0))}, manifests{manifest(0, "", at(1)), manifest(1, "", at(9))},
		},
		"another name or version has no history": {
			manifests{manifest(0, "a", at(1)), manifest(1, "b@v1", at(1))},
			manifests{manifest(0, "z", at(5)), manifest(1, "b@v2", at(5))},
			manifests{manifest(0, "z", at(9)), manifest(1, "b@v2", at(9))},
		},
		"old types stay, and new ones follow": {
			manifests{manifest(0, "a", since(1, "Theirs", no))}, manifests{manifest(0, "a", at(0))}, manifests{manifest(0, "a", since(1, "Theirs", no), at(9))},
		},
		"a new reason and message keep the time": {
			manifests{manifest(0, "a", with(at(1), "Old", 1))}, manifests{manifest(0, "a", with(at(0), "New", 1))}, manifests{manifest(0, "a", with(at(1), "New", 1))},
		},
		"a new status moves the time": {
			manifests{manifest(0, "a", since(1, "Applied", no))}, manifests{manifest(0, "a", at(0))}, manifests{manifest(0, "a", at(9))},
		},
		"a new generation moves the time": {
			manifests{manifest(0, "a", with(at(1), "R", 1))}, manifests{manifest(0, "a", with(at(0), "R", 2))}, manifests{manifest(0, "a", with(at(9), "R", 2))},
		},
		"the condition of a deleted rule goes": {
			manifests{manifest(0, "a", with(since(1, "Ready", yes), workv1.ConditionRuleEvaluated, 1), at(1))}, manifests{manifest(0, "a", at(0))}, manifests{manifest(0, "a", at(1))},
		},
		"only new feedback moves its time": {
			manifests{counting(manifest(0, "a", synced(1)), 1), counting(manifest(1, "b", synced(1)), 1)},
			manifests{counting(manifest(0, "a", synced(0)), 1), counting(manifest(1, "b", synced(0)), 2)},
			manifests{counting(manifest(0, "a", synced(1)), 1), counting(manifest(1, "b", synced(9)), 2)},
		},
	} {
		if diff := cmp.Diff(c.want, mergeManifests(c.old, c.entries, now)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestReorderingKeepsHistoryAndRepeatingChangesNothing(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		var old manifests
		for i, second := range rapid.SliceOf(rapid.Int64Range(1, 8)).Draw(t, "times") {
			old = append(old, manifest(int32(i), fmt.Sprint("m", i), since(second, "Available", yes)))
		}
		want := rapid.Permutation(old).Draw(t, "order")
		entries := slices.Clone(want)
		for i := range want {
			want[i].ResourceMeta.Ordinal = int32(i)
			entries[i] = manifest(int32(i), want[i].ResourceMeta.Name, since(0, "Available", yes))
		}
		once := mergeManifests(old, entries, now)
		for _, got := range []manifests{once, mergeManifests(once, entries, metav1.Unix(10, 0))} {
			if diff := cmp.Diff(want, got); diff != "" {
				t.Fatal(diff)
			}
		}
	})
}

func TestWorkConditionsSumUpTheManifests(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name string
		of   []metav1.ConditionStatus
		want string
	}{
		{"Applied", []metav1.ConditionStatus{yes, yes}, "True AppliedManifestWorkComplete"},
		{"Applied", []metav1.ConditionStatus{yes, no}, "False AppliedManifestWorkFailed"},
		{"Available", []metav1.ConditionStatus{yes, yes}, "True ResourcesAvailable"},
		{"Available", []metav1.ConditionStatus{yes, unknown}, "Unknown ResourcesStatusUnknown"},
		{"Available", []metav1.ConditionStatus{unknown, no, yes}, "False ResourcesNotAvailable"},
		{"Complete", []metav1.ConditionStatus{yes, unknown}, "Unknown ConditionRulesAggregated"},
		{"Complete", []metav1.ConditionStatus{unknown, no}, "False ConditionRulesAggregated"},
		{"Progressing", []metav1.ConditionStatus{no, unknown}, "Unknown ConditionRulesAggregated"},
		{"Progressing", []metav1.ConditionStatus{no, yes, unknown}, "True ConditionRulesAggregated"},
	} {
		all := manifests{manifest(0, "other", since(0, "Applied", yes), since(0, "Available", yes))}
		for _, status := range c.of {
			all = append(all, manifest(0, "m", since(0, c.name, status)))
		}
		conditions := aggregate(all)
		sum := conditions[slices.IndexFunc(conditions, func(sum metav1.Condition) bool { return sum.Type == c.name })]
		if got := string(sum.Status) + " " + sum.Reason; got != c.want {
			t.Errorf("%s of %v: got %s, want %s", c.name, c.of, got, c.want)
		}
	}
}
