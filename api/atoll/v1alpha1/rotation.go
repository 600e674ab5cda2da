package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

func init() { register(&Keyring{}, &KeyRotation{}) }

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// Keyring describes the hub's keys, and holds none of them. There is one, named "hub", and it is computed when read.
// In each list the key in use comes first, and during a rotation the one that it replaces follows.
type Keyring struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Authorities sign certificates and ServiceAccount tokens.
	// +listType=atomic
	Authorities []KeyGeneration `json:"authorities"`
	// EncryptionKeys encrypt secret data in the store.
	// +listType=atomic
	EncryptionKeys []KeyGeneration `json:"encryptionKeys"`
	// Trouble is why the last attempt to re-encrypt the store failed. The hub keeps trying.
	Trouble string `json:"trouble,omitempty"`
}

// KeyGeneration is one key.
type KeyGeneration struct {
	Generation int64       `json:"generation"`
	Created    metav1.Time `json:"created"`
	// Expires and Certificate, in PEM, are those of an authority.
	Expires     *metav1.Time `json:"expires,omitempty"`
	Certificate string       `json:"certificate,omitempty"`
}

// RotationStep is one change of the hub's keys.
// +enum
type RotationStep string

const (
	// NewAuthority makes an authority that signs from now on. The old one stays trusted.
	NewAuthority RotationStep = "NewAuthority"
	// RetireAuthority revokes all that the old authority issued.
	RetireAuthority RotationStep = "RetireAuthority"
	// NewEncryptionKey makes a key, under which the hub then puts all secret data before it drops the old one.
	NewEncryptionKey RotationStep = "NewEncryptionKey"
)

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// KeyRotation takes a step, when it is posted to the Keyring's rotation subresource.
type KeyRotation struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Step RotationStep `json:"step"`
	// GraceSeconds, for NewEncryptionKey, is how long the old key is kept for writes that are under way. The default is 70.
	GraceSeconds int32 `json:"graceSeconds,omitempty"`
	// AgentsAway, in the answer, names the members whose agents will hear of a new authority only when they next connect.
	// +listType=atomic
	AgentsAway []string `json:"agentsAway,omitempty"`
}
