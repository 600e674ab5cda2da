package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

func init() { register(&Recovery{}, &Resumption{}, &StraySearch{}, &Handover{}) }

const (
	// HubName is the name of the one Recovery, and of the one Checkup.
	HubName = "hub"
	// BackupPath is where a hub serves a backup of itself, to callers who have every right.
	BackupPath = "/atoll/backup"
)

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// Recovery says whether the hub was restored from a backup, and whether it is still paused.
type Recovery struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Paused means that nothing is written to any member.
	Paused bool `json:"paused"`
	// BackedUp is when the backup was taken. A hub that was never restored has neither time.
	BackedUp *metav1.Time `json:"backedUp,omitempty"`
	// Restored is when it was put back.
	Restored *metav1.Time `json:"restored,omitempty"`
}

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// Resumption is what resuming would do to the members. Reading the Recovery's resumption
// subresource works it out, and posting to it ends the pause.
type Resumption struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Counts has the number of copies for each action.
	Counts map[string]int32 `json:"counts,omitempty"`
	// Changes are in order of harm, deletions first. At most 1,000 are listed.
	// +listType=atomic
	Changes []PendingChange `json:"changes,omitempty"`
	// Unseen are the clusters with copies that the hub cannot compare, or has yet to. More may change there.
	// +listType=atomic
	Unseen []string `json:"unseen,omitempty"`
	// Settling says that the hub is still looking, so that asking again soon will tell more.
	Settling bool `json:"settling,omitempty"`
}

// PendingChange is a write to a member that waits for the end of the pause.
type PendingChange struct {
	// Action is Remove, Release, Change or Create.
	Action  Action    `json:"action"`
	Cluster string    `json:"cluster"`
	Object  ObjectRef `json:"object"`
	// Note is what else a person should know before allowing it.
	Note string `json:"note,omitempty"`
}

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// StraySearch lists the member objects that bear this hub's mark and that it has no record of.
// It is the Recovery's strays subresource.
type StraySearch struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +listType=atomic
	Strays []Stray `json:"strays,omitempty"`
	// Unsearched are the clusters that may hold more, each with the reason.
	Unsearched map[string]string `json:"unsearched,omitempty"`
	// Searching says that some have yet to answer, so that asking again soon will tell more.
	Searching bool `json:"searching,omitempty"`
}

// Stray is an object that the hub made after its backup was taken. The hub never touches one unasked.
type Stray struct {
	Cluster string    `json:"cluster"`
	Object  ObjectRef `json:"object"`
	UID     types.UID `json:"uid"`
}

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// Handover adopts or releases a Stray, when it is posted to the Recovery's handover subresource.
type Handover struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Stray Stray `json:"stray"`
	// Adopt puts the object, as it is, in a new ManifestWork. Otherwise it loses the hub's marks.
	Adopt bool `json:"adopt,omitempty"`
	// Work is set in the answer, to the name of that ManifestWork in the cluster's namespace.
	Work string `json:"work,omitempty"`
}
