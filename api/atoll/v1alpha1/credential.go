package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

func init() { register(&Credential{}) }

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// Credential asks for a client certificate of the hub, and is answered with it. It is not stored.
// The caller must be allowed to impersonate the user and each of the groups.
type Credential struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec CredentialSpec `json:"spec"`
	// +optional
	Status CredentialStatus `json:"status,omitzero"`
}

// CredentialSpec says whom a certificate is to stand for.
type CredentialSpec struct {
	User string `json:"user"`
	// +listType=atomic
	Groups []string `json:"groups,omitempty"`
	// PublicKey is the user's, in PEM. The private key never reaches the hub.
	PublicKey string `json:"publicKey"`
	// ExpirationSeconds is how long the certificate is to last: at most 366 days, and no longer than its authority does.
	ExpirationSeconds int64 `json:"expirationSeconds"`
}

// CredentialStatus is what was issued.
type CredentialStatus struct {
	// Certificate is the user's with its chain, and Authority what to know the hub by. Both are in PEM.
	Certificate string      `json:"certificate"`
	Authority   string      `json:"authority"`
	Expires     metav1.Time `json:"expires"`
}
