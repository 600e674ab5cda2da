package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

func init() {
	register(&PlacementSummary{}, &PlacementSummaryList{}, &ClusterPlacementSummary{}, &ClusterPlacementSummaryList{})
}

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// PlacementSummary says in a few bytes for each cluster where one object's copies are and how they
// fare. It has the name of the object's binding, holds none of its content, and is computed when read.
type PlacementSummary struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Summary Summary `json:"summary"`
}

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// PlacementSummaryList is a list of PlacementSummaries.
type PlacementSummaryList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []PlacementSummary `json:"items"`
}

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// ClusterPlacementSummary is the PlacementSummary of a cluster-wide object.
type ClusterPlacementSummary struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Summary Summary `json:"summary"`
}

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// ClusterPlacementSummaryList is a list of ClusterPlacementSummaries.
type ClusterPlacementSummaryList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ClusterPlacementSummary `json:"items"`
}

// Summary is where one object stands.
type Summary struct {
	// Source is the object that a user wrote, and Generation the one of it that the copies should have.
	Source     ObjectRef `json:"source"`
	Generation int64     `json:"generation,omitempty"`
	// UID is the source's.
	UID types.UID `json:"uid,omitempty"`
	// Policy names the policy that claims the source, if one does.
	Policy string `json:"policy,omitempty"`
	// NeededBy are the workloads that take the source along as a dependency.
	// +listType=atomic
	NeededBy []ObjectRef `json:"neededBy,omitempty"`
	// Everywhere marks a Namespace that goes to every cluster by itself. It has no binding.
	Everywhere bool `json:"everywhere,omitempty"`
	// Divided says that the clusters share the source's replicas.
	Divided bool `json:"divided,omitempty"`
	// Adopting says that the copies' states are those under a request to take over strangers.
	Adopting bool `json:"adopting,omitempty"`
	// Applied says that the source is everywhere that it should be, as it is now, and nowhere else.
	Applied bool `json:"applied,omitempty"`
	// State is the gravest of the copies', unless the placement itself is in trouble.
	State CopyState `json:"state"`
	// Problem says what is stuck.
	Problem string `json:"problem,omitempty"`
	// Copies name each cluster once, the gravest state first.
	// +listType=atomic
	Copies []CopyGroup `json:"copies,omitempty"`
	// Rollout lacks its stages. It is set if the source is rolled out in stages, or follows a workload that is.
	Rollout *RolloutStatus `json:"rollout,omitempty"`
}

// CopyGroup is the clusters whose copies fare alike. Of a source's several objects on one cluster, the worst off counts.
type CopyGroup struct {
	State CopyState `json:"state"`
	// Applied says that the copies are as the source asks for now, and Leaving that they are no longer wanted.
	Applied bool `json:"applied,omitempty"`
	Leaving bool `json:"leaving,omitempty"`
	// Stays says that the copies ought to be evicted, and cannot be moved.
	Stays bool `json:"stays,omitempty"`
	// Reason is set where a program may need to know more than the state.
	Reason CopyReason `json:"reason,omitempty"`
	// Replicas are those of each copy, and Ready those of them that are known to be ready.
	Replicas int32 `json:"replicas,omitempty"`
	Ready    int32 `json:"ready,omitempty"`
	// Message is left out once 20 groups have one.
	Message string `json:"message,omitempty"`
	// +listType=atomic
	Clusters []string `json:"clusters"`
}

// CopyState is how a copy fares.
type CopyState string

// The states of a copy.
const (
	// CopyStuck means that something went wrong, and that waiting may not help.
	CopyStuck CopyState = "Stuck"
	// CopyUnreachable means that the member cannot be seen.
	CopyUnreachable CopyState = "Unreachable"
	// CopyUnhealthy means that the copy is applied, and is not all that its spec asks for.
	CopyUnhealthy CopyState = "Unhealthy"
	// CopyHeld means that the removal guard keeps the copy until a person agrees.
	CopyHeld CopyState = "Held"
	// CopyWaiting means that a change is kept back on purpose, as by a suspension or a pause.
	CopyWaiting CopyState = "Waiting"
	// CopyUpdating means that a change is under way.
	CopyUpdating CopyState = "Updating"
	// CopyLeaving means that the copy is no longer wanted.
	CopyLeaving CopyState = "Leaving"
	// CopyBehind means that the copy is healthy, at an earlier revision to which a rollout keeps it.
	CopyBehind CopyState = "Behind"
	// CopyHealthy means that the copy is current and all that its spec asks for.
	CopyHealthy CopyState = "Healthy"
	// CopyAbsent is the state of a source that has no copy anywhere.
	CopyAbsent CopyState = "Absent"
)

// CopyReason is why a copy is in its state.
type CopyReason string

// The reasons that commands act on.
const (
	// ReasonUnderWay means that a delivery or a removal has met no trouble.
	ReasonUnderWay CopyReason = "UnderWay"
	// ReasonStranger means that an object which is not this hub's has the copy's name.
	ReasonStranger CopyReason = "Stranger"
	// ReasonPaused means that the hub would change the copy if it were not paused.
	ReasonPaused CopyReason = "Paused"
	// ReasonBehind means that the copy is applied, at an earlier revision to which a rollout keeps it.
	ReasonBehind CopyReason = "Behind"
	// ReasonKeptForGood means that only a person can remove an old copy.
	ReasonKeptForGood CopyReason = "KeptForGood"
	// ReasonKeptForWorkload means that an old copy leaves only after some workload has.
	ReasonKeptForWorkload CopyReason = "KeptForWorkload"
)
