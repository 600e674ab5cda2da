package v1alpha1

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func init() { register(&Explanation{}) }

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// Explanation says why one object of the hub is where it is. It is computed when read, for a caller
// who may get that object. Its name is KIND.GROUP:NAMESPACE:NAME, such as Deployment.apps:shop:cart.
type Explanation struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Source ObjectRef `json:"source"`
	// Summary says what places the object, or that nothing does.
	Summary string `json:"summary"`
	// Policies has the one that claims the object, then those that lost or, if none matches, the closest.
	// +listType=atomic
	Policies []PolicyVerdict `json:"policies,omitempty"`
	// HiddenPolicies counts those that are left out because the caller may not read them.
	HiddenPolicies int32 `json:"hiddenPolicies,omitempty"`
	// Notes are about the object as a whole: what it waits for, and who needs it.
	// +listType=atomic
	Notes []string `json:"notes,omitempty"`
	// Clusters groups the clusters that have one reason. The chosen come first.
	// +listType=atomic
	Clusters []ClusterReason `json:"clusters,omitempty"`
	// Variants are the manifests that clusters are sent. Only the subresource diffs has them.
	// +listType=atomic
	Variants []Variant `json:"variants,omitempty"`
}

// The values of PolicyVerdict.Outcome.
const (
	PolicyClaims = "Claims"
	PolicyLost   = "Lost"
	PolicyMissed = "Missed"
)

// PolicyVerdict says how one policy fared with an object.
type PolicyVerdict struct {
	Policy ObjectRef `json:"policy"`
	// Outcome is Claims, Lost or Missed.
	Outcome string `json:"outcome"`
	// Field is the one of the policy that decided.
	Field  string `json:"field"`
	Detail string `json:"detail"`
}

// ClusterReason is all that some clusters have in common.
type ClusterReason struct {
	// Clusters lacks those that hold no copy, if the caller may not list Clusters. Count has them all.
	// +listType=atomic
	Clusters []string `json:"clusters,omitempty"`
	Count    int32    `json:"count"`
	Chosen   bool     `json:"chosen"`
	// Field is the one that decided, such as exclude.
	Field string `json:"field"`
	// Detail reads on from the name of a cluster.
	Detail string `json:"detail,omitempty"`
	// Replicas is the share of each, if the object has any.
	Replicas *int32 `json:"replicas,omitempty"`
	// Overrides are those that applied, in order.
	// +listType=atomic
	Overrides []string `json:"overrides,omitempty"`
	// Waiting is empty if the clusters are as they should be.
	Waiting string `json:"waiting,omitempty"`
}

// Variant is one object as some clusters are sent it.
type Variant struct {
	Object ObjectRef `json:"object"`
	// +listType=atomic
	Clusters []string `json:"clusters"`
	// Diff is a unified diff from the template, with a Secret's values masked. It is empty if they are the same.
	Diff string `json:"diff,omitempty"`
	// Withheld says why there is no diff, though there may be a difference.
	Withheld string `json:"withheld,omitempty"`
}

// ExplanationName returns the name of an object's Explanation.
func ExplanationName(source ObjectRef) string {
	return strings.TrimSuffix(source.Kind+"."+source.Group, ".") + ":" + source.Namespace + ":" + source.Name
}

// ParseExplanationName is the inverse of ExplanationName.
func ParseExplanationName(name string) (source ObjectRef, ok bool) {
	kind, rest, _ := strings.Cut(name, ":")
	source.Kind, source.Group, _ = strings.Cut(kind, ".")
	source.Namespace, source.Name, _ = strings.Cut(rest, ":")
	return source, source.Kind != "" && source.Name != "" && !strings.HasSuffix(source.Group, ".")
}
