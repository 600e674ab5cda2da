package keyring

import (
	"context"
	"crypto/ecdsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"slices"
	"time"
)

// longestLineage is how many authorities back an agent that has been away may be.
const longestLineage = 8

// ErrRotating refuses a rotation while the last one of the same key is not over.
var ErrRotating = errors.New("the last rotation is not finished")

// Authority describes one certificate authority.
type Authority struct {
	Generation  int
	Created     time.Time
	Certificate *x509.Certificate
}

// Authorities returns those that are trusted. The first signs.
func (k *Keyring) Authorities() []Authority {
	r := k.current.Load()
	all := make([]Authority, len(r.issuers))
	for i, a := range r.Authorities {
		all[i] = Authority{a.Generation, a.Created, r.issuers[i].certificate}
	}
	return all
}

// AuthorityPEM is what a client should know the plane by. It leaves out an authority that is to be retired.
func (k *Keyring) AuthorityPEM() []byte { return encode(k.current.Load().Authorities[0].Certificate) }

// Trusted returns the authorities whose certificates are accepted, as a pool and in PEM.
func (k *Keyring) Trusted() (*x509.CertPool, []byte) {
	r := k.current.Load()
	return r.roots, r.bundle
}

// TokenKeys returns the keys whose ServiceAccount tokens are accepted. The first signs.
func (k *Keyring) TokenKeys() []*ecdsa.PrivateKey {
	var keys []*ecdsa.PrivateKey
	for _, i := range k.current.Load().issuers {
		keys = append(keys, i.tokenKey)
	}
	return keys
}

// RotateAuthority makes a new authority and token key, which sign from now on. The old ones stay trusted.
func (k *Keyring) RotateAuthority(ctx context.Context) error {
	return k.update(ctx, func(r *ring, next *contents) error {
		if len(r.issuers) > 1 {
			return ErrRotating
		}
		old := r.Authorities[0]
		successor, err := newAuthority(old.Generation+1, k.lifetimes.Authority)
		if err != nil {
			return err
		}
		parsed, err := successor.parse()
		if err != nil {
			return err
		}
		link, err := r.issuers[0].sign(successor.template(k.lifetimes.Authority), parsed.key.Public())
		lineage := slices.Concat([][]byte{link}, r.chain())
		next.Authorities, next.Lineage = []authority{successor, old}, lineage[:min(len(lineage), longestLineage)]
		return err
	})
}

// RetireAuthority ends a rotation, if there is one, and so revokes all that the old authority issued.
func (k *Keyring) RetireAuthority(ctx context.Context) error {
	return k.update(ctx, func(r *ring, next *contents) error {
		if len(r.issuers) == 1 {
			return errUnchanged
		}
		next.Authorities = r.Authorities[:1]
		return nil
	})
}

// renewAuthority extends the authority in use when under half of a lifetime is left. It keeps its
// key and name, so that all that it has issued, and every pin of it, stays good.
func (k *Keyring) renewAuthority(ctx context.Context) error {
	return k.update(ctx, func(r *ring, next *contents) error {
		if time.Until(r.issuers[0].certificate.NotAfter) > k.lifetimes.Authority/2 {
			return errUnchanged
		}
		next.Authorities = slices.Clone(r.Authorities)
		return next.Authorities[0].certify(r.issuers[0].key, k.lifetimes.Authority)
	})
}

func newAuthority(generation int, lifetime time.Duration) (authority, error) {
	key, keyDER, keyErr := newKey()
	_, tokenDER, tokenErr := newKey()
	if err := errors.Join(keyErr, tokenErr); err != nil {
		return authority{}, err
	}
	a := authority{Generation: generation, Created: time.Now(), Key: keyDER, TokenKey: tokenDER}
	err := a.certify(key, lifetime)
	return a, err
}

func (a *authority) certify(key *ecdsa.PrivateKey, lifetime time.Duration) (err error) {
	template := a.template(lifetime)
	a.Certificate, err = issuer{certificate: template, key: key}.sign(template, key.Public())
	return err
}

func (a *authority) template(lifetime time.Duration) *x509.Certificate {
	return &x509.Certificate{
		Subject:               pkix.Name{CommonName: fmt.Sprintf("atoll-ca-%d", a.Generation)},
		NotAfter:              time.Now().Add(lifetime),
		KeyUsage:              x509.KeyUsageCertSign,
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
}
