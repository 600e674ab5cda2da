package controlplane

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"gopkg.in/go-jose/go-jose.v2/jwt"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
	"k8s.io/kubernetes/pkg/serviceaccount"

	"atoll.dev/atoll/internal/keyring"
)

const tokenIssuer = "https://kubernetes.default.svc" //nolint:gosec // A name, not a credential.

// certificates offers the API server what it would otherwise read from files, always up to date.
type certificates struct {
	keys    *keyring.Keyring
	hosts   []string
	current atomic.Pointer[issued]

	mu        sync.Mutex
	listeners []dynamiccertificates.Listener
}

// issued is all that is made afresh when the keyring changes or a certificate ages.
type issued struct {
	serving keyring.KeyPair
	expires time.Time
	peer    *http.Transport
	signer  serviceaccount.TokenGenerator
	tokens  serviceaccount.PublicKeysGetter
}

func newCertificates(keys *keyring.Keyring, hosts []string) (*certificates, error) {
	c := &certificates{keys: keys, hosts: hosts}
	return c, keys.KeepFresh(c.renew)
}

func (c *certificates) renew() error {
	next, err := c.issue()
	if err != nil {
		return err
	}
	if last := c.current.Swap(next); last != nil {
		last.peer.CloseIdleConnections()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, listener := range c.listeners {
		listener.Enqueue()
	}
	return nil
}

func (c *certificates) issue() (_ *issued, err error) {
	next := &issued{}
	if next.serving, err = c.keys.IssueServing(c.hosts); err != nil {
		return nil, err
	}
	serving, err := tls.X509KeyPair(next.serving.Certificate, next.serving.Key)
	if err != nil {
		return nil, err
	}
	next.expires = serving.Leaf.NotAfter
	if next.peer, err = newPeer(c.keys); err != nil {
		return nil, err
	}
	var tokenKeys []any
	for _, key := range c.keys.TokenKeys() {
		tokenKeys = append(tokenKeys, key)
	}
	if next.signer, err = serviceaccount.JWTTokenGenerator(tokenIssuer, tokenKeys[0]); err != nil {
		return nil, err
	}
	next.tokens, err = serviceaccount.StaticPublicKeysGetter(tokenKeys)
	return next, err
}

// Certificates describes those in use, by name. The others are renewed with "serving", which its authority may cut short.
func (p *Plane) Certificates() map[string]keyring.Validity {
	lifetimes := p.keys.Lifetimes()
	return map[string]keyring.Validity{
		"ca":      {Expires: p.keys.Authorities()[0].Certificate.NotAfter, Lifetime: lifetimes.Authority},
		"serving": {Expires: p.certificates.current.Load().expires, Lifetime: min(lifetimes.Certificate, lifetimes.Authority)},
	}
}

func (*certificates) Name() string { return "keyring" }

func (c *certificates) AddListener(listener dynamiccertificates.Listener) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.listeners = append(c.listeners, listener)
}

func (c *certificates) CurrentCertKeyContent() (certificate, key []byte) {
	serving := c.current.Load().serving
	return serving.Certificate, serving.Key
}

func (c *certificates) CurrentCABundleContent() []byte {
	_, bundle := c.keys.Trusted()
	return bundle
}

func (c *certificates) VerifyOptions() (x509.VerifyOptions, bool) {
	roots, _ := c.keys.Trusted()
	return x509.VerifyOptions{Roots: roots, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}, true
}

// accountTokens signs and checks the tokens of ServiceAccounts.
type accountTokens struct{ *certificates }

func (t accountTokens) AddListener(listener serviceaccount.Listener) {
	t.certificates.AddListener(listener)
}

func (t accountTokens) GenerateToken(ctx context.Context, claims *jwt.Claims, private any) (string, error) {
	return t.current.Load().signer.GenerateToken(ctx, claims, private)
}

func (t accountTokens) GetPublicKeys(ctx context.Context, id string) []serviceaccount.PublicKey {
	return t.current.Load().tokens.GetPublicKeys(ctx, id)
}

// GetCacheAgeMaxSeconds is zero, since a new key signs at once.
func (accountTokens) GetCacheAgeMaxSeconds() int { return 0 }
