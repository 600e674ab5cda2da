package federated

// KubeFed's own metadata.
const (
	// OrphanAnnotation, set to "true" on a federated object, makes its deletion leave the copies.
	OrphanAnnotation = "kubefed.io/orphan"
	// DeleteOptionAnnotation holds, as JSON, the options with which KubeFed deletes a federated object's copies.
	DeleteOptionAnnotation = "kubefed.io/deleteoption"
)

// NamespaceKind is the federated kind whose placement also bounds all else in its namespace.
const NamespaceKind = "FederatedNamespace"
