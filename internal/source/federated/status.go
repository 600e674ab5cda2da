package federated

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "atoll.dev/atoll/api/kubefed/federated"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/phrase"
)

// summary is all that a federated object's status follows from.
type summary struct {
	*engine.Outcome
	verdict verdict
	// collects asks for the copies' own statuses.
	collects bool
	warning  string
}

// status returns the next one. If it says the same as last, it is equal to it.
func (s *summary) status(generation int64, last api.Status, now time.Time) api.Status {
	clusters, silent := s.clusters()
	condition := s.condition(clusters, silent)
	next := api.Status{ObservedGeneration: generation, Clusters: clusters}

	var before api.Condition
	if i := slices.IndexFunc(last.Conditions, func(c api.Condition) bool { return c.Type == condition.Type }); i >= 0 {
		before = last.Conditions[i]
	}
	condition.LastUpdateTime, condition.LastTransitionTime = before.LastUpdateTime, before.LastTransitionTime
	if condition.Status != before.Status || condition.Reason != before.Reason {
		condition.LastTransitionTime = metav1.NewTime(now)
	}
	if next.Conditions = []api.Condition{condition}; !reflect.DeepEqual(next, last) {
		next.Conditions[0].LastUpdateTime = metav1.NewTime(now)
	}
	return next
}

func (s *summary) condition(clusters []api.ClusterStatus, silent []string) api.Condition {
	c := api.Condition{Type: api.ConditionPropagation, Reason: s.verdict.reason}
	if len(silent) > 0 || slices.ContainsFunc(clusters, func(c api.ClusterStatus) bool { return c.Status != "" }) {
		c.Reason = cmp.Or(c.Reason, reasonCheckClusters)
	}
	if len(s.verdict.unknown) > 0 {
		c.Reason = cmp.Or(c.Reason, reasonNotJoined)
	}
	c.Status = truth(c.Reason == "")

	switch {
	case s.Intent.Frozen != "":
		c.Message = s.Intent.Frozen
	case s.Reason == "":
		c.Message = phrase.Join("; ", s.verdict.message, cmp.Or(s.Problem(), s.unusable()))
	default:
		c.Message = s.Problem()
	}
	if len(silent) > 0 {
		c.Message = phrase.Join("; ", c.Message, phrase.List(silent)+": the copy has no status that can be shown")
	}
	c.Message = phrase.Join("; ", c.Message, s.Warning(), s.warning)
	return c
}

// unusable says why there is no manifest, if that is for a fault in the template.
func (s *summary) unusable() string {
	for _, handling := range s.Intent.Handling {
		return handling.Hold
	}
	return ""
}

// clusters lists those that are selected or being vacated, in order, and names those whose own status is wanted and lacking.
func (s *summary) clusters() (clusters []api.ClusterStatus, silent []string) {
	if s.Intent.Frozen != "" {
		return nil, nil
	}
	for i := range s.Copies {
		c := &s.Copies[i]
		entry := api.ClusterStatus{Name: c.Cluster, Status: codeOf(c, s.unusable() != ""), Message: messageOf(c)}
		if s.collects && c.Present {
			entry.RemoteStatus = storable(c.Seen.Status, remoteBudget/len(s.Copies))
		}
		if s.collects && entry.RemoteStatus == nil && entry.Status == "" {
			silent = append(silent, c.Cluster)
		}
		clusters = append(clusters, entry)
	}
	// A target lacks a copy if there is nothing to send.
	for _, target := range s.Record.Targets {
		entry := api.ClusterStatus{Name: target.Name, Message: s.unusable()}
		if entry.Message != "" {
			entry.Status = api.CodeNoResource
		}
		clusters = append(clusters, entry)
	}
	slices.SortStableFunc(clusters, func(a, b api.ClusterStatus) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(clusters, func(a, b api.ClusterStatus) bool { return a.Name == b.Name }), silent
}

func truth(is bool) metav1.ConditionStatus {
	if is {
		return metav1.ConditionTrue
	}
	return metav1.ConditionFalse
}
