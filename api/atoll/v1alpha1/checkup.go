package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

func init() { register(&Checkup{}) }

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// Checkup is what the hub finds when it examines itself and its members, which it does on each read.
type Checkup struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Version is the hub's release.
	Version string `json:"version"`
	// Time is the hub's clock as it answered.
	Time metav1.Time `json:"time"`
	// Members counts those that were examined.
	Members int32 `json:"members"`
	// Findings are empty if all is well.
	// +listType=atomic
	Findings []Finding `json:"findings"`
}

// Finding is something wrong, and what to do about it.
type Finding struct {
	// Fault tells what needs mending now from a warning.
	Fault bool `json:"fault"`
	// Check names what was looked at, and is the same in every release.
	Check string `json:"check"`
	// Cluster is empty for a finding about the hub.
	Cluster string `json:"cluster,omitempty"`
	Message string `json:"message"`
	Advice  string `json:"advice"`
}
