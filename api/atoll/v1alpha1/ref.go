package v1alpha1

// ObjectRef names an object on the hub or on a member, at whatever version.
type ObjectRef struct {
	// Group is empty for Kubernetes' core kinds.
	Group string `json:"group,omitempty"`
	Kind  string `json:"kind"`
	// Namespace is empty for a cluster-wide object.
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}
