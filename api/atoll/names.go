// Package atoll names the labels, annotations, finalizers and grants that Atoll owns.
// Marks are stored on member objects, so their names and meanings never change.
package atoll

// Group is the API group of everything that is Atoll's own.
const Group = "atoll.dev"

// Marks on member objects.
const (
	// HubLabel holds the hash of the identity of the hub that owns a member object.
	HubLabel = "atoll.dev/hub"
	// DigestAnnotation holds the digest of the manifest last written to a member object.
	DigestAnnotation = "atoll.dev/digest"
	// PullSecretsAnnotation lists the imagePullSecrets that the hub gave a ServiceAccount.
	PullSecretsAnnotation = "atoll.dev/pull-secrets" //nolint:gosec // A name, not a credential.
	// FieldManager is the name under which Atoll writes, on the hub and on members.
	FieldManager = "atoll"
)

// Metadata on hub objects.
const (
	// Finalizer holds a deleted source until its copies have left the members.
	Finalizer = "atoll.dev/copies"
	// OnHubLabel makes a webhook configuration, a quota or the like act on the hub itself.
	OnHubLabel = "atoll.dev/on-hub"
	// OnHubOnly is the value of OnHubLabel that also keeps an object from every policy.
	// What the hub makes for itself carries it.
	OnHubOnly = "only"
	// DeferredAnnotation holds the revision of a template at which a Lazy policy claimed it.
	DeferredAnnotation = "atoll.dev/deferred"
	// ChosenAnnotation lists the addresses and ports of a Service that a user chose, and the hub did not allocate.
	ChosenAnnotation = "atoll.dev/chosen"
	// OrphanAnnotation remembers that a source was deleted with --cascade=orphan.
	OrphanAnnotation = "atoll.dev/orphan"
	// ReleaseAnnotation, set to "true" on a template, makes the hub let go of its copies and leave them running.
	ReleaseAnnotation = "atoll.dev/release"
	// DrainTaint, with effect NoExecute, moves everything that can move off a Cluster. No toleration covers it.
	DrainTaint = "atoll.dev/drain"
	// PurgeAnnotation, set to "true" on a Cluster, makes its deletion remove the copies that it holds.
	PurgeAnnotation = "atoll.dev/purge"
)

// MemberNamespace holds the hub's ServiceAccount on each member, so nothing is ever placed in it.
const MemberNamespace = "atoll-system"

// EngineUser is the name under which the hub's own loops call its API.
const EngineUser = "system:atoll"

// Grants are RBAC verbs on the resource GrantResource of Group, which is not served.
const (
	GrantResource = "members"
	// AdoptVerb allows taking over member objects that Atoll did not create.
	AdoptVerb = "adopt"
	// OverrideRBACVerb allows overrides that can reach RBAC objects, which the hub cannot check for escalation.
	OverrideRBACVerb = "override-rbac"
	// LabelNamespacesVerb allows setting labels on a Namespace, which members then enforce.
	LabelNamespacesVerb = "label-namespaces"
)

// Phrases that several packages use for the same state of a copy.
const (
	// UnderWay is said of a delivery or a removal that has met no trouble.
	UnderWay = "is under way"
	// Stays is said of a copy that an eviction cannot move.
	Stays = "the copy stays"
	// Paused is said of a copy that a paused hub would change.
	Paused = "waiting, because the hub is paused"
	// KeptForGood is said of an old copy that a person must remove.
	KeptForGood = "the old copy is kept, because"
)
