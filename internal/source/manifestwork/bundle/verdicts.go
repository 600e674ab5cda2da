package bundle

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/phrase"
	"atoll.dev/atoll/internal/source/manifestwork/rule"
)

const (
	yes     = metav1.ConditionTrue
	no      = metav1.ConditionFalse
	unknown = metav1.ConditionUnknown

	// Healthy is a condition of Atoll's own, since Available says only that an object exists.
	Healthy           = "Healthy"
	reasonUnreachable = "ClusterUnreachable"
	reasonPending     = "RolloutPending"
	adoptionAdvice    = "delete it, or annotate the work with " + policy.ConflictResolutionAnnotation + "=overwrite to take it over"
)

func condition(name string, status metav1.ConditionStatus, reason, message string) metav1.Condition {
	return metav1.Condition{Type: name, Status: status, Reason: reason, Message: message}
}

// sighting is one manifest with what its cluster says of it, which is nothing if that cannot be seen.
type sighting struct {
	*entry
	engine.Copy
	plan    *Plan
	cluster Cluster
}

// conditions returns the manifest's conditions, without their times, and its feedback.
func (s *sighting) conditions(budget *rule.Budget) ([]metav1.Condition, []workv1.FeedbackValue) {
	var subject *rule.Subject
	if s.Live != nil && s.reads() {
		// The deliverer has parsed it, and one that does not decode counts as unseen.
		subject, _ = rule.NewSubject(s.Resource, s.Live)
	}
	applied := s.applied()
	synced, values := s.feedback(subject, budget)
	applied.ObservedGeneration = s.plan.owner.Generation
	all := []metav1.Condition{applied, s.available(), synced}
	for _, judged := range s.judge(applied.Status == yes, subject, budget) {
		judged.ObservedGeneration = s.plan.owner.Generation
		// A rule overrules what the hub would say under the same name.
		all = append(slices.DeleteFunc(all, func(c metav1.Condition) bool { return c.Type == judged.Type }), judged)
	}
	return all, values
}

func (s *sighting) applied() metav1.Condition {
	failed := func(why string) metav1.Condition {
		return condition(workv1.ManifestApplied, no, cmp.Or(s.reason, workv1.AppliedManifestFailed), why)
	}
	cluster, message := s.cluster.Name, s.Message
	_, complete := s.plan.completed(s.entry)
	switch {
	case !s.cluster.Joined:
		return failed("cluster " + cluster + " is not joined")
	case !s.cluster.Reachable:
		return condition(workv1.ManifestApplied, unknown, reasonUnreachable, "cluster "+cluster+" cannot be reached")
	case s.failure != "":
		return failed(s.failure)
	case s.Behind:
		return condition(workv1.ManifestApplied, no, reasonPending, message)
	case !s.Current():
		return failed(cmp.Or(strings.Replace(message, atoll.StrangerAdvice, adoptionAdvice, 1), "delivery "+atoll.UnderWay))
	case s.Want.Action == deliver.Observe:
		message = "The object is only read."
	case complete:
		message = "The manifest is complete, so it is not applied again."
	case s.GroupKind() == kind.Namespace && s.UID == "":
		message = "The cluster has its own Namespace of that name, which is used as it is."
	}
	return condition(workv1.ManifestApplied, yes, workv1.AppliedManifestComplete, cmp.Or(message, "The manifest is applied."))
}

func (s *sighting) available() metav1.Condition {
	switch {
	case s.Found == deliver.Exists || s.Live != nil:
		return condition(workv1.ManifestAvailable, yes, "ResourceAvailable", "The object exists.")
	case s.Found == deliver.Absent || s.Want.Action == deliver.Observe && s.Current():
		return condition(workv1.ManifestAvailable, no, "ResourceNotAvailable", "The object does not exist.")
	case s.Plural == "":
		return condition(workv1.ManifestAvailable, unknown, "IncompleteResourceMeta", "The cluster is not known to serve the kind.")
	}
	return condition(workv1.ManifestAvailable, unknown, "FetchingResourceFailed", "The object cannot be seen.")
}

func (s *sighting) feedback(subject *rule.Subject, budget *rule.Budget) (metav1.Condition, []workv1.FeedbackValue) {
	const failed = "StatusFeedbackSyncFailed"
	switch {
	case len(s.Feedback) == 0:
		return condition(rule.FeedbackSynced, yes, "NoStatusFeedbackSynced", ""), nil
	case subject == nil:
		return condition(rule.FeedbackSynced, no, failed, "There is no object in sight."), nil
	}
	values, faults := s.Feedback.Read(subject, budget)
	if len(faults) > 0 {
		return condition(rule.FeedbackSynced, no, failed, phrase.Quote(phrase.List(faults))), values
	}
	return condition(rule.FeedbackSynced, yes, rule.FeedbackSynced, ""), values
}

// judge speaks only of an object that is what the manifest now asks for, so that nothing is ready for an old generation.
func (s *sighting) judge(applied bool, subject *rule.Subject, budget *rule.Budget) (judged []metav1.Condition) {
	inSight := applied && s.Present
	const why = "The manifest is not applied, or its object is not in sight."
	if kind.Of(s.GroupKind()).JudgesHealth() {
		switch {
		case !inSight:
			judged = append(judged, condition(Healthy, unknown, rule.NotEvaluated, why))
		case s.Seen.Healthy:
			judged = append(judged, condition(Healthy, yes, workv1.ConditionRuleEvaluated, "The object is all that its spec asks for."))
		default:
			judged = append(judged, condition(Healthy, no, workv1.ConditionRuleEvaluated, "The object is not all that its spec asks for."))
		}
	}
	for i := range s.Conditions {
		r := &s.Conditions[i]
		switch message, complete := s.plan.completed(s.entry); {
		case complete && r.Type == workv1.ManifestComplete:
			judged = append(judged, condition(r.Type, yes, workv1.ConditionRuleEvaluated, message))
		case inSight:
			judged = append(judged, r.Judge(s.GroupKind(), s.Seen, subject, budget))
		default:
			judged = append(judged, r.Unknown(why))
		}
	}
	return judged
}
