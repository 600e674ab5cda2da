package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

func init() {
	register(&RolloutPolicy{}, &RolloutPolicyList{}, &ClusterRolloutPolicy{}, &ClusterRolloutPolicyList{})
}

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// RolloutPolicy makes each change to the objects that it selects, in its own namespace, reach their
// clusters stage by stage. It does not choose clusters. Creation, scaling, failover and deletion do not wait for it.
type RolloutPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec selects the objects and lists the stages.
	Spec RolloutPolicySpec `json:"spec"`
}

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// ClusterRolloutPolicy is a RolloutPolicy for every namespace and for cluster-wide objects.
// It wins over any RolloutPolicy, so that no tenant can get round it.
type ClusterRolloutPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec selects the objects and lists the stages.
	Spec RolloutPolicySpec `json:"spec"`
}

// RolloutPolicySpec says which objects are rolled out in stages, and in which.
type RolloutPolicySpec struct {
	// ResourceSelectors pick objects on the hub: templates, Federated objects or ManifestWorks. One match is
	// enough. What a workload refers to, such as a ConfigMap, moves with it and need not be selected.
	// +listType=atomic
	ResourceSelectors []RolloutSelector `json:"resourceSelectors"`
	// Priority decides between policies of one kind that select the same object. The highest wins, and then the first by name.
	Priority int32 `json:"priority,omitempty"`
	// Stages are passed in order. A cluster belongs to the first that selects it. Clusters that none selects go last, together.
	// +listType=atomic
	Stages []RolloutStage `json:"stages"`
}

// RolloutSelector picks the objects that match every field that is set. An empty one picks all.
type RolloutSelector struct {
	// APIVersion is the object's, such as apps/v1. Any version of the same group matches.
	APIVersion string `json:"apiVersion,omitempty"`
	// Kind is that of the object on the hub, such as Deployment or FederatedDeployment.
	Kind string `json:"kind,omitempty"`
	// Namespace narrows a ClusterRolloutPolicy. A RolloutPolicy may name only its own.
	Namespace string `json:"namespace,omitempty"`
	// Name is the object's.
	Name string `json:"name,omitempty"`
	// LabelSelector goes by the object's own labels.
	LabelSelector *metav1.LabelSelector `json:"labelSelector,omitempty"`
}

// RolloutStage is a set of clusters that gets a change after one stage and before the next.
type RolloutStage struct {
	// Name is a DNS label, unique in the policy.
	Name string `json:"name"`
	// ClusterSelector goes by the labels of Clusters. Without one, the stage has all that earlier stages left.
	ClusterSelector *metav1.LabelSelector `json:"clusterSelector,omitempty"`
	// RequireApproval keeps the stage from starting until someone has run "atoll approve" for the revision.
	RequireApproval bool `json:"requireApproval,omitempty"`
	// Concurrency is how many clusters may have the change without having passed the health gate: a number,
	// or a percentage of the stage that is rounded up. They go in order of name. The default is 100%.
	Concurrency *intstr.IntOrString `json:"concurrency,omitempty"`
	// HealthGate is what each cluster must reach. Healthy, the default, means that the copy and its
	// dependencies are all that their specs ask for. Applied means only that the cluster has accepted them.
	HealthGate HealthGate `json:"healthGate,omitempty"`
	// Deadline is how long a cluster may take to pass the health gate, or stay out of reach, before it has failed. The default is 10m.
	Deadline *metav1.Duration `json:"deadline,omitempty"`
	// MaxFailures is how many clusters may fail without halting the rollout: a number, or a percentage of
	// the stage that is rounded down. The default is 0.
	MaxFailures *intstr.IntOrString `json:"maxFailures,omitempty"`
	// Soak is how long the whole stage must stay past the health gate, without a break, before the next starts. The default is 0s.
	Soak *metav1.Duration `json:"soak,omitempty"`
}

// HealthGate is what a cluster must reach for a rollout to go on.
// +enum
type HealthGate string

const (
	// GateHealthy asks for copies that are all that their specs ask for.
	GateHealthy HealthGate = "Healthy"
	// GateApplied asks only for the cluster to have accepted them.
	GateApplied HealthGate = "Applied"
)

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// RolloutPolicyList is a list of RolloutPolicies.
type RolloutPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []RolloutPolicy `json:"items"`
}

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// ClusterRolloutPolicyList is a list of ClusterRolloutPolicies.
type ClusterRolloutPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ClusterRolloutPolicy `json:"items"`
}
