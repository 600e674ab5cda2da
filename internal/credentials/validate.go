package credentials

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"strings"
	"time"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/authentication/user"

	"atoll.dev/atoll/api/atoll/v1alpha1"
)

const (
	longestLife = 366 * 24 * time.Hour
	longestName = 256
	mostGroups  = 64
)

// validate returns the key to certify.
func validate(spec *v1alpha1.CredentialSpec) (crypto.PublicKey, field.ErrorList) {
	at := field.NewPath("spec")
	if len(spec.Groups) > mostGroups {
		return nil, field.ErrorList{field.TooMany(at.Child("groups"), len(spec.Groups), mostGroups)}
	}
	faults := validateName(at.Child("user"), spec.User)
	for i, group := range spec.Groups {
		if group != user.SystemPrivilegedGroup {
			faults = append(faults, validateName(at.Child("groups").Index(i), group)...)
		}
	}
	if spec.ExpirationSeconds < 1 || spec.ExpirationSeconds > int64(longestLife.Seconds()) {
		faults = append(faults, field.Invalid(at.Child("expirationSeconds"), spec.ExpirationSeconds, "a certificate lasts between a second and 366 days"))
	}
	key := parseKey(spec.PublicKey)
	if key == nil {
		// The value is left out, since it may be a private key that was sent by mistake.
		faults = append(faults, field.Invalid(at.Child("publicKey"), field.OmitValueType{},
			"must be a PUBLIC KEY in PEM: Ed25519, ECDSA of 256 bits or more, or RSA of 2048 to 8192"))
	}
	return key, faults
}

// validateName keeps out the names by which the hub knows its own parts, and members know the hub's.
func validateName(at *field.Path, name string) field.ErrorList {
	switch {
	case name == "":
		return field.ErrorList{field.Required(at, "")}
	case len(name) > longestName:
		return field.ErrorList{field.TooLong(at, name, longestName)}
	case name != strings.TrimSpace(name) || strings.ContainsFunc(name, unicode.IsControl):
		return field.ErrorList{field.Invalid(at, name, "must have no control character, and no space at either end")}
	case strings.HasPrefix(name, "system:") || strings.HasPrefix(name, "atoll:"):
		return field.ErrorList{field.Invalid(at, name, "names that start with system: or atoll: are reserved; for a ServiceAccount, use kubectl create token")}
	}
	return nil
}

// parseKey returns nil for anything but a public key that is strong enough, and that TLS can use.
func parseKey(text string) crypto.PublicKey {
	block, _ := pem.Decode([]byte(text))
	if block == nil {
		return nil
	}
	parsed, _ := x509.ParsePKIXPublicKey(block.Bytes) // Its error says no more than nil does.
	switch key := parsed.(type) {
	case ed25519.PublicKey:
		return key
	case *ecdsa.PublicKey:
		if key.Params().BitSize >= 256 {
			return key
		}
	case *rsa.PublicKey:
		if bits := key.N.BitLen(); bits >= 2048 && bits <= 8192 {
			return key
		}
	}
	return nil
}
