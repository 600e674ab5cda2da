package atoll

// Names that ManifestWorks need.
const (
	// ClusterNamespaceLabel marks the namespace that the hub made for a cluster's ManifestWorks. Only the hub sets it.
	ClusterNamespaceLabel = "atoll.dev/cluster-namespace"
	// TakesWorksCondition is False on a Cluster whose name is that of somebody else's namespace, and otherwise absent.
	TakesWorksCondition = "TakesWorks"
	// StrangerAdvice follows Stranger in a copy's message. A source with another way to adopt puts its own in its place.
	StrangerAdvice = "delete it, or take it over with atoll adopt"
	// ExecutorRefused starts the message of a copy that the member does not let a work's executor write.
	ExecutorRefused = "the executor "
	// AnywhereVerb, a grant, allows a ManifestWorkReplicaSet without an executor to hold RBAC objects and objects outside its own namespace.
	AnywhereVerb = "write-anywhere"
	// WorkFieldManager starts the name of every field manager under which Atoll applies server-side.
	WorkFieldManager = "work-agent"
)
