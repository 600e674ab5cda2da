package v1alpha1

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func init() {
	register(&Rollout{}, &RolloutList{}, &ClusterRollout{}, &ClusterRolloutList{}, &RolloutRequest{})
}

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// Rollout says how far the latest change to one object has come. It is computed when read, for each
// object that is rolled out in stages, and has the name of the object's binding.
type Rollout struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Source is the object on the hub.
	Source ObjectRef `json:"source"`
	// Status is where its rollout stands.
	Status RolloutStatus `json:"status"`
}

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// ClusterRollout is the Rollout of a cluster-wide object.
type ClusterRollout struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Source is the object on the hub.
	Source ObjectRef `json:"source"`
	// Status is where its rollout stands.
	Status RolloutStatus `json:"status"`
}

// RolloutStatus is where a rollout stands.
type RolloutStatus struct {
	// Policy names the policy, with its kind. It is empty for an object that brings its own stages, or only follows a workload.
	Policy string `json:"policy,omitempty"`
	// ObservedGeneration is that of the source.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Phase is Complete, Progressing, Soaking, AwaitingApproval, Paused, Halted, Undone or Following.
	Phase RolloutPhase `json:"phase"`
	// Message says what the rollout is waiting for, and what a person can do about it.
	Message string `json:"message,omitempty"`
	// Revision stands for the source as it is now, with its overrides and dependencies and without its replica count.
	Revision string `json:"revision"`
	// GoodRevision is the last that passed every stage.
	GoodRevision string `json:"goodRevision,omitempty"`
	// Stage is the one that the rollout has come to.
	Stage string `json:"stage,omitempty"`
	// Updated counts the clusters that are to have Revision by now.
	Updated int32 `json:"updated"`
	// Total counts the clusters of all stages.
	Total int32 `json:"total"`
	// Stages are in order. A list of Rollouts leaves out their clusters.
	// +listType=atomic
	Stages []RolloutStageStatus `json:"stages,omitempty"`
}

// Progress is the table cell for Updated and Total. A dependency follows its workloads, and has no count of its own.
func (s *RolloutStatus) Progress() string {
	if s.Total == 0 {
		return "-"
	}
	return fmt.Sprintf("%d/%d", s.Updated, s.Total)
}

// RolloutStageStatus is where one stage stands.
type RolloutStageStatus struct {
	// Name is "(rest)" for the clusters that the policy puts in no stage.
	Name string `json:"name"`
	// Phase is Pending, Progressing, Soaking, AwaitingApproval, Paused, Halted or Complete.
	Phase RolloutPhase `json:"phase"`
	// RequireApproval is as in the policy.
	RequireApproval bool `json:"requireApproval,omitempty"`
	// Clusters are in the order in which they go.
	// +listType=atomic
	Clusters []RolloutClusterStatus `json:"clusters,omitempty"`
}

// RolloutClusterStatus is where one cluster stands.
type RolloutClusterStatus struct {
	// Name is the Cluster's.
	Name string `json:"name"`
	// Revision is the one that the cluster is kept at. It is empty if the cluster is to have nothing yet.
	Revision string `json:"revision,omitempty"`
	// Phase is Pending, Progressing, Failed, Complete, or Unchanged if the change makes no difference there.
	Phase RolloutPhase `json:"phase"`
	// Message says what keeps it from being Complete.
	Message string `json:"message,omitempty"`
}

// RolloutPhase is the state of a rollout, of a stage or of a cluster in one.
type RolloutPhase string

// The phases. The fields that hold one say which they can.
const (
	RolloutPending          RolloutPhase = "Pending"
	RolloutProgressing      RolloutPhase = "Progressing"
	RolloutSoaking          RolloutPhase = "Soaking"
	RolloutAwaitingApproval RolloutPhase = "AwaitingApproval"
	RolloutPaused           RolloutPhase = "Paused"
	RolloutHalted           RolloutPhase = "Halted"
	RolloutUndone           RolloutPhase = "Undone"
	RolloutComplete         RolloutPhase = "Complete"
	RolloutFailed           RolloutPhase = "Failed"
	RolloutUnchanged        RolloutPhase = "Unchanged"
	// RolloutFollowing is the phase of a dependency that the rollout of a workload holds back.
	RolloutFollowing RolloutPhase = "Following"
)

// NeedsPerson reports whether a rollout in this phase goes no further by itself.
func (p RolloutPhase) NeedsPerson() bool {
	return p == RolloutAwaitingApproval || p == RolloutPaused || p.GivenUp()
}

// GivenUp reports whether a rollout in this phase has failed or been taken back.
func (p RolloutPhase) GivenUp() bool {
	return p == RolloutHalted || p == RolloutUndone
}

// RolloutVerb is a subresource of a Rollout to which a RolloutRequest is posted. Each takes a right of its own.
type RolloutVerb string

const (
	// RolloutApprove lets the stage that waits for approval start.
	RolloutApprove RolloutVerb = "approval"
	// RolloutPause keeps any more clusters from getting this change or a later one.
	RolloutPause RolloutVerb = "pause"
	// RolloutResume ends a pause, tries a halted stage again, or starts an undone rollout over.
	RolloutResume RolloutVerb = "resume"
	// RolloutUndo takes every cluster back to the good revision, until the next change.
	RolloutUndo RolloutVerb = "undo"
)

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// RolloutRequest steers a rollout, when it is posted to its approval, pause, resume or undo subresource.
type RolloutRequest struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Revision is the one that the caller saw. The request is refused if there is a later one. An approval must have it.
	Revision string `json:"revision,omitempty"`
	// Stage is the one that is approved. An approval must have it.
	Stage string `json:"stage,omitempty"`
}

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// RolloutList is a list of Rollouts.
type RolloutList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Rollout `json:"items"`
}

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// ClusterRolloutList is a list of ClusterRollouts.
type ClusterRolloutList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ClusterRollout `json:"items"`
}
