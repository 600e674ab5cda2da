package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

func init() { register(&Hold{}, &HoldList{}, &HoldApproval{}) }

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// Hold is a batch of removals that the removal guard has stopped. It is computed when read, and
// ends when it is approved or when the change that caused it is undone.
type Hold struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Objects counts what would leave the members, dependencies included.
	Objects int32 `json:"objects"`
	// Causes are the changes behind the removals, the weightiest first. At most 20 are listed.
	// +listType=atomic
	Causes []HoldCause `json:"causes"`
	// Clusters are those that the objects would leave.
	// +listType=atomic
	Clusters []string `json:"clusters"`
	// Sources are the hub's objects whose copies would go. At most 1,000 are listed.
	// +listType=atomic
	Sources []ObjectRef `json:"sources"`
}

// HoldCause is one change, and how much it would remove.
type HoldCause struct {
	Message string `json:"message"`
	Objects int32  `json:"objects"`
}

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// HoldList is a list of Holds.
type HoldList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Hold `json:"items"`
}

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// HoldApproval lets the removals of a Hold go ahead, when it is posted to the Hold's approval subresource.
type HoldApproval struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
}

// Cause sums up the causes in one phrase.
func (h *Hold) Cause() string {
	switch len(h.Causes) {
	case 0:
		return ""
	case 1:
		return h.Causes[0].Message
	}
	return h.Causes[0].Message + ", among other changes"
}
