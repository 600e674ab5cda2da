package keyring

import (
	"crypto/cipher"
	"crypto/ecdsa"
	"crypto/x509"
	"errors"
	"time"
)

// contents is the stored form of a keyring. In each list the key in use comes first, and during a
// rotation the one that it replaces follows.
type contents struct {
	Authorities []authority     `json:"authorities"`
	Encryption  []encryptionKey `json:"encryption"`
	// Lineage leads from the authority in use back through the earlier ones: each certificate is
	// signed by the key of the next. Whoever trusts any of them can thus check the hub.
	Lineage [][]byte `json:"lineage,omitempty"`
}

// authority is one generation of the keys that sign credentials, in DER.
type authority struct {
	Generation  int       `json:"generation"`
	Created     time.Time `json:"created"`
	Certificate []byte    `json:"certificate"`
	Key         []byte    `json:"key"`
	TokenKey    []byte    `json:"tokenKey"`
}

// encryptionKey is one generation of the key of secret data.
type encryptionKey struct {
	Generation int       `json:"generation"`
	Created    time.Time `json:"created"`
	Key        []byte    `json:"key"`
	// Grace is how long the key that this one replaces may still be written with.
	Grace time.Duration `json:"grace,omitempty"`
}

// ring is a keyring at one revision of the store, ready for use. It never changes.
type ring struct {
	contents
	revision int64
	// issuers follow the order of Authorities.
	issuers []issuer
	roots   *x509.CertPool
	// bundle holds the certificates of the issuers, in PEM.
	bundle  []byte
	ciphers map[int]cipher.AEAD
}

type issuer struct {
	certificate   *x509.Certificate
	key, tokenKey *ecdsa.PrivateKey
}

func (c contents) parse(revision int64) (*ring, error) {
	if len(c.Authorities) == 0 || len(c.Encryption) == 0 {
		return nil, errors.New("it lacks a key")
	}
	r := &ring{contents: c, revision: revision, roots: x509.NewCertPool(), ciphers: map[int]cipher.AEAD{}}
	for _, a := range c.Authorities {
		i, err := a.parse()
		if err != nil {
			return nil, err
		}
		r.issuers, r.bundle = append(r.issuers, i), append(r.bundle, encode(a.Certificate)...)
		r.roots.AddCert(i.certificate)
	}
	for _, e := range c.Encryption {
		var err error
		if r.ciphers[e.Generation], err = newCipher(e.Key); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (a authority) parse() (issuer, error) {
	certificate, certificateErr := x509.ParseCertificate(a.Certificate)
	key, keyErr := x509.ParseECPrivateKey(a.Key)
	tokenKey, tokenErr := x509.ParseECPrivateKey(a.TokenKey)
	return issuer{certificate, key, tokenKey}, errors.Join(certificateErr, keyErr, tokenErr)
}

// chain is what follows a certificate when it is presented.
func (c contents) chain() [][]byte {
	if len(c.Lineage) == 0 {
		return [][]byte{c.Authorities[0].Certificate}
	}
	return c.Lineage
}
