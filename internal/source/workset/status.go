package workset

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	api "open-cluster-management.io/api/work/v1alpha1"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/phrase"
	"atoll.dev/atoll/internal/rollout"
)

// sumUp returns what a set's status should be. Its size does not grow with the clusters.
func sumUp(l *layout, outcome *engine.Outcome, v survey, before []metav1.Condition) *setStatus {
	status := &setStatus{Conditions: slices.Clone(before)}
	for _, lane := range l.lanes {
		var summary api.ManifestWorkReplicaSetSummary
		for _, cluster := range lane.clusters {
			count(&summary, v.chosen[cluster])
			count(&status.Summary, v.chosen[cluster])
		}
		status.PlacementsSummary = append(status.PlacementsSummary, api.PlacementSummary{
			Name: lane.ref.Name, Summary: summary,
			AvailableDecisionGroups: fmt.Sprintf("%d (%d / %d clusters applied)", len(lane.groups), summary.Applied, summary.DesiredTotal),
		})
	}
	for name, c := range map[string]metav1.Condition{
		api.ManifestWorkReplicaSetConditionPlacementVerified:   verified(l),
		api.ManifestWorkReplicaSetConditionPlacementRolledOut:  rolledOut(outcome.Rollout, v),
		api.ManifestWorkReplicaSetConditionManifestworkApplied: applied(&status.Summary, v),
	} {
		c.Type, c.ObservedGeneration = name, outcome.Intent.Generation
		meta.SetStatusCondition(&status.Conditions, c)
	}
	slices.SortFunc(status.Conditions, func(a, b metav1.Condition) int { return strings.Compare(a.Type, b.Type) })
	return status
}

func count(summary *api.ManifestWorkReplicaSetSummary, s *sight) {
	if summary.DesiredTotal++; s.status != nil {
		summary.Total++
	}
	if s.behind {
		return
	}
	summary.Updated++
	for condition, counter := range map[string]*int{
		workv1.WorkApplied: &summary.Applied, workv1.WorkAvailable: &summary.Available,
		workv1.WorkProgressing: &summary.Progressing, workv1.WorkDegraded: &summary.Degraded,
	} {
		if s.is(condition) {
			*counter++
		}
	}
}

// says takes the message in parts, some of which may be empty.
func says(status metav1.ConditionStatus, reason string, parts ...string) metav1.Condition {
	return metav1.Condition{Status: status, Reason: reason, Message: phrase.Join("; ", parts...)}
}

func verified(l *layout) metav1.Condition {
	var kept string
	if len(l.kept) > 0 {
		kept = "what was sent to " + phrase.List(l.kept) + " stays there as it is"
	}
	missing := slices.IndexFunc(l.lanes, func(lane lane) bool { return lane.reason == api.ReasonPlacementDecisionNotFound })
	switch troubled := l.troubled(); {
	case missing >= 0:
		return says(metav1.ConditionFalse, api.ReasonPlacementDecisionNotFound, l.lanes[missing].trouble, kept)
	case len(l.laneOf) == 0:
		return says(metav1.ConditionFalse, troubled.reason, troubled.trouble, kept)
	case troubled != nil:
		return says(metav1.ConditionTrue, api.ReasonAsExpected, troubled.trouble, kept)
	case kept != "":
		return says(metav1.ConditionTrue, api.ReasonAsExpected, "a cluster set or its binding is missing", kept)
	}
	return says(metav1.ConditionTrue, api.ReasonAsExpected, "every Placement has chosen")
}

const noCluster = "no cluster is chosen"

func rolledOut(staged *v1alpha1.RolloutStatus, v survey) metav1.Condition {
	unhealthy := troubles(v.chosen, func(s *sight) string {
		if health, why := s.health(); health != rollout.Healthy || s.behind {
			return cmp.Or(why, "it has an earlier revision")
		}
		return ""
	})
	switch {
	case len(v.chosen) == 0:
		return says(metav1.ConditionFalse, api.ReasonProgressing, noCluster)
	case staged != nil && staged.Phase != v1alpha1.RolloutComplete:
		return says(metav1.ConditionFalse, api.ReasonProgressing, staged.Message)
	case unhealthy != "":
		return says(metav1.ConditionFalse, api.ReasonProgressing, unhealthy)
	}
	return says(metav1.ConditionTrue, api.ReasonComplete, "every chosen cluster has succeeded")
}

func applied(summary *api.ManifestWorkReplicaSetSummary, v survey) metav1.Condition {
	failing := troubles(v.chosen, (*sight).fault)
	leaving := troubles(v.others, func(c metav1.Condition) string {
		if c.Type == workv1.WorkDeleting {
			return c.Message
		}
		return ""
	})
	switch {
	case len(v.chosen) == 0:
		return says(metav1.ConditionFalse, api.ReasonPlacementDecisionEmpty, noCluster)
	case failing != "":
		return says(metav1.ConditionFalse, api.ReasonNotAsExpected, failing, leaving)
	case summary.Updated < summary.DesiredTotal || summary.Progressing > 0:
		return says(metav1.ConditionFalse, api.ReasonProcessing, "some clusters are progressing, or wait for their turn", leaving)
	}
	return says(metav1.ConditionTrue, api.ReasonAsExpected, "every chosen cluster has the objects", leaving)
}

// fault says what is wrong on a cluster that has the latest revision, or is empty.
func (s *sight) fault() string {
	var condition string
	switch {
	case s.behind:
		return ""
	case !s.is(workv1.WorkApplied):
		condition = workv1.WorkApplied
	case !s.is(workv1.WorkAvailable):
		condition = workv1.WorkAvailable
	case s.is(workv1.WorkDegraded):
		condition = workv1.WorkDegraded
	default:
		return ""
	}
	return cmp.Or(meta.FindStatusCondition(s.status.Conditions, condition).Message, condition)
}

// troubles words the first trouble among some clusters, with all that share it, and counts the rest.
func troubles[T any](clusters map[string]T, trouble func(T) string) string {
	var first string
	var sharing []string
	others := 0
	for _, cluster := range slices.Sorted(maps.Keys(clusters)) {
		switch text := strings.TrimSuffix(trouble(clusters[cluster]), "."); {
		case text == "":
		case first == "" || text == first:
			first, sharing = text, append(sharing, cluster)
		default:
			others++
		}
	}
	switch {
	case first == "":
		return ""
	case others > 0:
		return fmt.Sprintf("%s: %s (and other trouble on %d more)", phrase.List(sharing), first, others)
	}
	return phrase.List(sharing) + ": " + first
}
