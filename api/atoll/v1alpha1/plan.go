package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

func init() { register(&Plan{}) }

// The limits of a Plan's input. The bytes are what any request to an API server may have.
const (
	MaxPlanObjects = 5000
	MaxPlanBytes   = 3 << 20
)

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// Plan asks what applying or deleting some objects would do. Creating one stores nothing,
// and is answered with its status alone.
type Plan struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   PlanSpec   `json:"spec,omitzero"`
	Status PlanStatus `json:"status,omitzero"`
}

// PlanSpec is a call of kubectl apply or kubectl delete.
type PlanSpec struct {
	// Objects are manifests, in the order in which they would be sent.
	// +listType=atomic
	Objects []runtime.RawExtension `json:"objects,omitempty"`
	// Namespace is for those that need one and name none. With EnforceNamespace, none may name another.
	Namespace        string `json:"namespace,omitempty"`
	EnforceNamespace bool   `json:"enforceNamespace,omitempty"`
	Delete           bool   `json:"delete,omitempty"`
	// ServerSide, ForceConflicts and FieldManager are as kubectl's flags.
	ServerSide     bool   `json:"serverSide,omitempty"`
	ForceConflicts bool   `json:"forceConflicts,omitempty"`
	FieldManager   string `json:"fieldManager,omitempty"`
}

// PlanStatus is what would happen.
type PlanStatus struct {
	// Hub has the objects of the input that would change on the hub.
	// +listType=atomic
	Hub []HubChange `json:"hub,omitempty"`
	// Members has the objects that would change on members, or get stuck.
	// +listType=atomic
	Members []ObjectChange `json:"members,omitempty"`
	// Hidden counts the further objects that may change, and that the caller may not read.
	Hidden int32 `json:"hidden,omitempty"`
	// Guarded counts the removals that the removal guard would hold, of those in Members.
	Guarded int32 `json:"guarded,omitempty"`
	// Notes are the hub's warnings, and what the plan cannot foresee.
	// +listType=atomic
	Notes []string `json:"notes,omitempty"`
}

// Differs reports whether anything would change.
func (s *PlanStatus) Differs() bool {
	return len(s.Hub) > 0 || len(s.Members) > 0 || s.Hidden > 0
}

// Action is what would become of an object.
type Action string

// Only the first three are for objects on the hub.
const (
	ActionCreate Action = "Create"
	ActionChange Action = "Change"
	ActionRemove Action = "Remove"
	// ActionRescale is a change of nothing but the replicas.
	ActionRescale Action = "Rescale"
	// ActionMoveIn and ActionMoveOut are the creation and the removal of an object that has both.
	ActionMoveIn  Action = "MoveIn"
	ActionMoveOut Action = "MoveOut"
	// ActionRelease leaves the object running, and no longer the hub's.
	ActionRelease Action = "Release"
	// ActionKeep calls off a removal that has yet to happen.
	ActionKeep Action = "Keep"
	// ActionStuck is for a cluster that is sent nothing new, and that has a new problem.
	ActionStuck Action = "Stuck"
)

// HubChange is one write to the hub.
type HubChange struct {
	Object ObjectRef `json:"object"`
	Action Action    `json:"action"`
	// Note says why the object would not leave the hub, if it is a template.
	Note string `json:"note,omitempty"`
}

// ObjectChange is what would become of one object across the members.
type ObjectChange struct {
	Object ObjectRef `json:"object"`
	// Source is the hub's object that it comes from, which for a template is the same.
	Source ObjectRef `json:"source"`
	// Problem says what would newly keep the source from being placed as it asks.
	Problem string `json:"problem,omitempty"`
	// +listType=atomic
	Changes []ClusterChange `json:"changes,omitempty"`
}

// ClusterChange is what would happen alike on some clusters.
type ClusterChange struct {
	Action Action `json:"action"`
	// +listType=atomic
	Clusters []string `json:"clusters"`
	// Replicas is set where the object has them, and they would change.
	Replicas *ReplicaChange `json:"replicas,omitempty"`
	// Diff is a unified diff of what members are sent, with a Secret's values masked.
	Diff string `json:"diff,omitempty"`
	// Withheld says why the diff is missing, or is only that of the template.
	Withheld string `json:"withheld,omitempty"`
	// Waiting says why the change would not happen at once.
	Waiting string `json:"waiting,omitempty"`
}

// ReplicaChange is a cluster's count before and after.
type ReplicaChange struct {
	From int32 `json:"from"`
	To   int32 `json:"to"`
}
