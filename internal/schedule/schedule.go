// Package schedule decides which clusters get an object, and gives a reason for every cluster.
//
// It does no I/O and keeps no state: the same request, fleet and last decision give the same
// answer. It runs for every object whenever the fleet changes, so whatever can be worked out
// from the request alone is worked out once, not once per cluster.
//
// A decision tries the placement's affinities in order. Each attempt filters the fleet, chooses
// among the candidates as the spread constraints allow, and gives the chosen their shares.
package schedule

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"atoll.dev/atoll/api/karmada/policy"
)

// Cluster is what the scheduler knows of a member. Readiness counts only through Taints.
type Cluster struct {
	Name             string
	Labels           map[string]string
	Provider, Region string
	Zones            []string
	Taints           []corev1.Taint
	Terminating      bool
	// Serves reports whether the member has an API.
	Serves func(schema.GroupVersionKind) bool
}

// Request is what is to be placed.
type Request struct {
	Placement policy.Placement
	// Kinds are the APIs that a cluster must serve.
	Kinds []schema.GroupVersionKind
	// Workload is set for an object that has a replica count, even 0. Nothing else is divided.
	Workload bool
	// Replicas is 0 for a kind that has none.
	Replicas int32
	// Indivisible is set if the count cannot be rewritten. A division then gives all of it to one cluster.
	Indivisible bool
	// Everywhere asks for each cluster that is not terminating, ready or not, whatever Placement and Kinds say.
	Everywhere bool
	// Seed decides ties between names. It is namespace/name, so that re-creating an object does not move it.
	Seed string

	// Changed is set if Placement Differs from the one that the last decision was made for.
	Changed bool
	// Rebalance asks for a fresh decision, from the first of the clusterAffinities.
	Rebalance bool

	// Free returns how many more replicas a cluster has room for. It is called at most once for each
	// cluster, and only for a workload whose placement NeedsCapacity.
	Free func(cluster string) int32
	// Evicted has the clusters that must be left, each with a phrase like a Verdict's Detail.
	Evicted map[string]string
	// Stuck counts the replicas of the last decision that stay unschedulable where they are.
	// Dynamic weights and Aggregated move them, if there is room for them all elsewhere.
	Stuck map[string]int32
	// Near, unless nil, has the only clusters that workload affinity admits. Apart has those that anti-affinity refuses.
	Near, Apart map[string]bool
}

// Last is what is kept of a Decision for making the next.
type Last struct {
	Targets  []Target `json:"targets"`
	Affinity string   `json:"affinity,omitzero"`
}

// Target is a chosen cluster and its share of the replicas.
type Target struct {
	Name     string `json:"name"`
	Replicas int32  `json:"replicas,omitempty"`
}

// Decision says where an object goes, and why there and not elsewhere.
type Decision struct {
	// Targets are in order of name.
	Targets []Target
	// Verdicts are in order of name: one for each cluster, and one for each unknown name in clusterNames.
	Verdicts []Verdict
	// Fit is false if no placement will do. Targets and Affinity are then what remains of the
	// last decision, evicted clusters included, so that a slip in a policy removes nothing.
	Fit bool
	// Affinity names the term of clusterAffinities that is in force.
	Affinity string
	// Reason and Message say why nothing fits.
	Reason, Message string
}

// The values of Decision.Reason.
const (
	// NoClusterFit means that every cluster was refused.
	NoClusterFit = "NoClusterFit"
	// Unschedulable means that the clusters have too little room.
	Unschedulable = "Unschedulable"
	// SchedulerError means that the spread constraints cannot be met.
	SchedulerError = "SchedulerError"
)
