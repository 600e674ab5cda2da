package schedule

import (
	"slices"
	"strings"

	"atoll.dev/atoll/api/karmada/policy"
)

// fieldOf names what a user would edit, or look at, to change a verdict.
var fieldOf = map[Rule]string{
	NotJoined: "clusterNames", Terminating: "deletionTimestamp", Exclude: "exclude", LabelSelector: "labelSelector",
	FieldSelector: "fieldSelector", ClusterNames: "clusterNames", OtherAffinity: "clusterAffinities", Evicted: "failover",
	Taint: "clusterTolerations", API: "apiEnablements", WorkloadAffinity: "workloadAffinity", WorkloadAntiAffinity: "antiAffinity",
	NoWeight: "staticWeightList", Spread: "spreadConstraints", NoFit: "placement",
}

// Field returns the field that settled a cluster's case, under a placement and its affinity in force.
// For a chosen cluster those are the ones that admit it or, if a workload is divided, the one that gave it a share.
func (r Rule) Field(p *policy.Placement, affinity string, workload bool) string {
	if field, refused := fieldOf[r]; refused {
		return field
	}
	switch s := strategyOf(p); {
	case !workload || s == duplicated:
		return admittedBy(p, affinity)
	case s == dynamic:
		return "dynamicWeight"
	case s == static && p.ReplicaScheduling.WeightPreference != nil && len(p.ReplicaScheduling.WeightPreference.StaticWeightList) > 0:
		return "staticWeightList"
	}
	return "replicaDivisionPreference"
}

func admittedBy(p *policy.Placement, affinity string) string {
	terms := termsOf(p)
	term := terms[max(slices.IndexFunc(terms, func(t policy.ClusterAffinityTerm) bool { return t.AffinityName == affinity }), 0)]
	var fields []string
	for field, set := range map[string]bool{
		"clusterNames": len(term.ClusterNames) > 0, "fieldSelector": term.FieldSelector != nil, "labelSelector": term.LabelSelector != nil,
	} {
		if set {
			fields = append(fields, field)
		}
	}
	if len(fields) == 0 {
		return "placement"
	}
	slices.Sort(fields)
	return strings.Join(fields, ", ")
}
