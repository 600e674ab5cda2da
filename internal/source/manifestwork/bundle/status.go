package bundle

import (
	"encoding/json"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"

	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/source/manifestwork/rule"
)

// maxEntryBytes leaves the store room for the largest spec beside the manifests' entries.
const maxEntryBytes = 768 << 10

// Cluster is the one that a status is about.
type Cluster struct {
	Name              string
	Joined, Reachable bool
}

// Status returns what a work's status should be, given what it was and what the cluster reports.
func (p *Plan) Status(cluster Cluster, stored *workv1.ManifestWorkStatus, copies []engine.Copy, now metav1.Time) *workv1.ManifestWorkStatus {
	reported := make(map[object.Key]engine.Copy, len(copies))
	for _, c := range copies {
		if cluster.Reachable && !c.Want.Action.Removes() {
			reported[c.Want.Key()] = c
		}
	}
	var budget rule.Budget
	manifests := make([]workv1.ManifestCondition, len(p.entries))
	for i := range p.entries {
		e, m := &p.entries[i], &manifests[i]
		m.ResourceMeta = workv1.ManifestResourceMeta{
			Ordinal: int32(i), Group: e.Group, Version: e.Version, Kind: e.Kind, Resource: e.Plural, Namespace: e.Namespace, Name: e.Name, //nolint:gosec // Few.
		}
		s := sighting{entry: e, Copy: reported[e.Key()], plan: p, cluster: cluster}
		m.Conditions, m.StatusFeedbacks.Values = s.conditions(&budget)
	}

	conditions := aggregate(manifests)
	applied := &conditions[0]
	for _, more := range []string{StuckRemovals(copies), warnings(copies)} {
		if more != "" && cluster.Reachable {
			applied.Message += " " + more
		}
	}
	manifests = mergeManifests(stored.ResourceStatus.Manifests, manifests, now)
	if fit := fitting(manifests); fit < len(manifests) {
		applied.Message += fmt.Sprintf(" The status has room for only the first %d manifests; split the work.", fit)
		manifests = manifests[:fit]
	}
	return &workv1.ManifestWorkStatus{
		Conditions:     mergeWorkConditions(stored.Conditions, conditions, p.owner.Generation, now),
		ResourceStatus: workv1.ManifestResourceStatus{Manifests: manifests},
	}
}

func fitting(manifests []workv1.ManifestCondition) int {
	size := 0
	for i := range manifests {
		// Its type always encodes.
		data, _ := json.Marshal(&manifests[i])
		if size += len(data); size > maxEntryBytes {
			return i
		}
	}
	return len(manifests)
}

// finding is one manifest's condition, with the name of its object.
type finding struct {
	object string
	metav1.Condition
}

// aggregate returns the work's conditions, Applied first. Each is about the manifests that carry its type.
func aggregate(manifests []workv1.ManifestCondition) (conditions []metav1.Condition) {
	types, findings := []string{workv1.WorkApplied, workv1.WorkAvailable}, map[string][]finding{}
	for _, m := range manifests {
		name := object.Key{Kind: m.ResourceMeta.Kind, Namespace: m.ResourceMeta.Namespace, Name: m.ResourceMeta.Name}.String()
		for _, c := range m.Conditions {
			if findings[c.Type] == nil && c.Type != workv1.WorkApplied && c.Type != workv1.WorkAvailable && c.Type != rule.FeedbackSynced {
				types = append(types, c.Type)
			}
			findings[c.Type] = append(findings[c.Type], finding{name, c})
		}
	}
	for _, name := range types {
		conditions = append(conditions, sum(name, findings[name]))
	}
	return conditions
}

var workReasons = map[string]map[metav1.ConditionStatus]string{
	workv1.WorkApplied:   {yes: "AppliedManifestWorkComplete", no: "AppliedManifestWorkFailed", unknown: reasonUnreachable},
	workv1.WorkAvailable: {yes: "ResourcesAvailable", no: "ResourcesNotAvailable", unknown: "ResourcesStatusUnknown"},
}

func sum(name string, findings []finding) metav1.Condition {
	precedence := []metav1.ConditionStatus{no, unknown, yes}
	if name == workv1.WorkProgressing {
		slices.Reverse(precedence)
	}
	worst := slices.MinFunc(findings, func(a, b finding) int { return slices.Index(precedence, a.Status) - slices.Index(precedence, b.Status) })
	reason, fixed := workReasons[name][worst.Status]
	if !fixed {
		reason = "ConditionRulesAggregated"
	}
	if worst.Reason == reasonPending {
		reason = reasonPending
	}
	alike := slices.DeleteFunc(slices.Clone(findings), func(f finding) bool { return f.Status != worst.Status })
	switch {
	case len(findings) == 1 && !fixed, worst.Reason == reasonUnreachable:
		return condition(name, worst.Status, reason, worst.Message)
	case worst.Status == precedence[2]:
		return condition(name, worst.Status, reason, fmt.Sprintf("%s is %s for every manifest.", name, worst.Status))
	}
	return condition(name, worst.Status, reason, firstOf(worst.object+": "+worst.Message, len(alike)))
}
