package keyring

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"
)

// clockSkew is how far behind a client's clock may be.
const clockSkew = 24 * time.Hour

// KeyPair is a certificate with its chain, and its private key, in PEM.
type KeyPair struct{ Certificate, Key []byte }

// Validity is the end of a certificate that renews itself, and the lifetime that it is renewed halfway through.
type Validity struct {
	Expires  time.Time
	Lifetime time.Duration
}

// Lifetimes returns those in effect.
func (k *Keyring) Lifetimes() Lifetimes { return k.lifetimes }

// IssueServing returns a certificate for a plane that answers at the given names and IP addresses.
func (k *Keyring) IssueServing(hosts []string) (KeyPair, error) {
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "atoll"}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return k.issuePair(template)
}

// IssueClient returns a certificate by which a plane knows a user.
func (k *Keyring) IssueClient(user string, groups ...string) (KeyPair, error) {
	return k.issuePair(client(user, groups))
}

// Certify is like IssueClient for a key that is the user's own. It also returns the time of expiry.
func (k *Keyring) Certify(key crypto.PublicKey, user string, groups []string, lifetime time.Duration) ([]byte, time.Time, error) {
	template := client(user, groups)
	chain, err := k.current.Load().issue(template, key, lifetime)
	return chain, template.NotAfter, err
}

func client(user string, groups []string) *x509.Certificate {
	return &x509.Certificate{Subject: pkix.Name{CommonName: user, Organization: groups}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}
}

func (k *Keyring) issuePair(template *x509.Certificate) (KeyPair, error) {
	key, der, err := newKey()
	if err != nil {
		return KeyPair{}, err
	}
	chain, err := k.current.Load().issue(template, key.Public(), k.lifetimes.Certificate)
	return KeyPair{chain, encodeKey(der)}, err
}

// issue adds the lineage, for whoever knows only an earlier authority. No certificate outlasts its issuer's.
func (r *ring) issue(template *x509.Certificate, key crypto.PublicKey, lifetime time.Duration) ([]byte, error) {
	template.KeyUsage, template.NotAfter = x509.KeyUsageDigitalSignature, time.Now().Add(lifetime)
	if limit := r.issuers[0].certificate.NotAfter; template.NotAfter.After(limit) {
		template.NotAfter = limit
	}
	der, err := r.issuers[0].sign(template, key)
	return append(encode(der), encode(r.chain()...)...), err
}

func (i issuer) sign(template *x509.Certificate, key crypto.PublicKey) ([]byte, error) {
	template.NotBefore = time.Now().Add(-clockSkew)
	return x509.CreateCertificate(rand.Reader, template, i.certificate, key, i.key)
}

// SelfSigned returns a serving certificate for a host name that vouches for itself and never expires.
// That suits only a key that stays in one process's memory.
func SelfSigned(host string) (KeyPair, error) {
	key, keyDER, err := newKey()
	if err != nil {
		return KeyPair{}, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: host}, DNSNames: []string{host},
		NotAfter: time.Date(9999, time.December, 31, 23, 59, 59, 0, time.UTC), // RFC 5280's way to say never.
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	der, err := issuer{certificate: template, key: key}.sign(template, key.Public())
	return KeyPair{encode(der), encodeKey(keyDER)}, err
}

func newKey() (*ecdsa.PrivateKey, []byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	der, err := x509.MarshalECPrivateKey(key)
	return key, der, err
}

func encode(certificates ...[]byte) (text []byte) {
	for _, der := range certificates {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})...)
	}
	return text
}

func encodeKey(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der})
}
