package bundle

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"

	"atoll.dev/atoll/internal/source/manifestwork/rule"
)

// mergeManifests gives each new entry the history of the old one with its whole identity or, failing
// that, of the only old one that differs by ordinal alone. It changes neither list.
func mergeManifests(old, entries []workv1.ManifestCondition, now metav1.Time) []workv1.ManifestCondition {
	exact := map[workv1.ManifestResourceMeta]*workv1.ManifestCondition{}
	moved := map[workv1.ManifestResourceMeta][]*workv1.ManifestCondition{}
	for i := range old {
		id := old[i].ResourceMeta
		exact[id] = &old[i]
		if id.Ordinal = 0; id != (workv1.ManifestResourceMeta{}) {
			moved[id] = append(moved[id], &old[i])
		}
	}

	merged := slices.Clone(entries)
	for i := range merged {
		m, before := &merged[i], &workv1.ManifestCondition{}
		id := m.ResourceMeta
		if match := exact[id]; match != nil {
			before = match
		} else if id.Ordinal = 0; len(moved[id]) == 1 {
			before = moved[id][0]
		}
		m.Conditions = mergeConditions(before.Conditions, m.Conditions, now)
		if synced := meta.FindStatusCondition(m.Conditions, rule.FeedbackSynced); synced != nil && !equality.Semantic.DeepEqual(before.StatusFeedbacks, m.StatusFeedbacks) {
			synced.LastTransitionTime = now
		}
	}
	return merged
}

// mergeConditions keeps the types that others have set, and drops those of rules that are gone.
// A time moves with the status or the generation.
func mergeConditions(old, conditions []metav1.Condition, now metav1.Time) []metav1.Condition {
	merged := withoutGoneRules(old, conditions)
	for _, c := range conditions {
		c.LastTransitionTime = now
		before := meta.FindStatusCondition(merged, c.Type)
		if before == nil {
			merged = append(merged, c)
			continue
		}
		if before.Status == c.Status && before.ObservedGeneration == c.ObservedGeneration {
			c.LastTransitionTime = before.LastTransitionTime
		}
		*before = c
	}
	return merged
}

// mergeWorkConditions is like mergeConditions, but a time moves with the status alone, so that an edit does not restart a time to live.
func mergeWorkConditions(old, conditions []metav1.Condition, generation int64, now metav1.Time) []metav1.Condition {
	merged := withoutGoneRules(old, conditions)
	for _, c := range conditions {
		c.ObservedGeneration, c.LastTransitionTime = generation, now
		meta.SetStatusCondition(&merged, c)
	}
	return merged
}

func withoutGoneRules(old, conditions []metav1.Condition) []metav1.Condition {
	return slices.DeleteFunc(slices.Clone(old), func(c metav1.Condition) bool {
		return strings.HasPrefix(c.Reason, "ConditionRule") && meta.FindStatusCondition(conditions, c.Type) == nil
	})
}
