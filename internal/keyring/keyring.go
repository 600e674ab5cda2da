// Package keyring holds the keys that the replicas of a control plane share: the certificate
// authority, the key that signs ServiceAccount tokens, and the key that encrypts secret data.
//
// They are one value in etcd, sealed by a root key that is kept in a file. Each replica follows that
// value and changes it by compare-and-swap, so no step needs a leader and none is ever half done.
package keyring

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// StoreKey is where etcd holds the keyring.
const StoreKey = "/atoll/keyring"

// Lifetimes say how long certificates last. Each is renewed halfway through.
type Lifetimes struct {
	// Certificate is that of a plane's own certificates, and Authority that of their issuer.
	Certificate, Authority time.Duration
}

const (
	// CertificateLifetime is the default of Lifetimes.Certificate.
	CertificateLifetime = 365 * 24 * time.Hour
	// AuthorityLifetime is the default of Lifetimes.Authority.
	AuthorityLifetime = 10 * CertificateLifetime
	// ShortestLifetime leaves time to renew, given that a certificate counts in whole seconds.
	ShortestLifetime = 5 * time.Second

	storeTimeout = 15 * time.Second
)

// Keyring is one replica's view of the keys.
type Keyring struct {
	store     *clientv3.Client
	rootFile  string
	lifetimes Lifetimes

	current atomic.Pointer[ring]
	// confirmed is when current was last known to be what the store has, in Unix nanoseconds.
	confirmed atomic.Int64

	// mu also orders the changes of current.
	mu       sync.Mutex
	renewals []*renewal
}

// Open reads the keyring of a store, which the first call on an empty store makes.
// An authority that has aged or expired meanwhile is renewed.
func Open(ctx context.Context, store *clientv3.Client, rootFile string, lifetimes Lifetimes) (*Keyring, error) {
	k := &Keyring{store: store, rootFile: rootFile, lifetimes: Lifetimes{
		Certificate: cmp.Or(lifetimes.Certificate, CertificateLifetime), Authority: cmp.Or(lifetimes.Authority, AuthorityLifetime),
	}}
	err := k.refresh(ctx)
	if errors.Is(err, errNoKeyring) {
		err = k.create(ctx)
	}
	if err == nil {
		err = k.renewAuthority(ctx)
	}
	return k, err
}

var errNoKeyring = errors.New("the store has objects but no keyring, so it is another server's or is damaged; use an empty etcd, or restore a backup")

// create leaves the store as it is if another replica was first, or if it is in use by something else.
func (k *Keyring) create(ctx context.Context) error {
	first, err := newAuthority(1, k.lifetimes.Authority)
	if err != nil {
		return err
	}
	fresh := contents{Authorities: []authority{first}, Encryption: []encryptionKey{newEncryptionKey(1)}}
	if _, err := k.write(ctx, fresh, 0, clientv3.Compare(clientv3.CreateRevision("/registry/"), "=", 0).WithPrefix()); err != nil {
		return err
	}
	return k.refresh(ctx)
}

// refresh takes in what the store has now.
func (k *Keyring) refresh(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	asked := time.Now()
	found, err := k.store.Get(ctx, StoreKey)
	if err != nil {
		return fmt.Errorf("read the keyring: %w", err)
	}
	if len(found.Kvs) == 0 {
		return errNoKeyring
	}
	if err := k.adopt(found.Kvs[0].Value, found.Kvs[0].ModRevision); err != nil {
		return err
	}
	k.confirmed.Store(asked.UnixNano())
	return nil
}

func (k *Keyring) adopt(sealed []byte, revision int64) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if known := k.current.Load(); known != nil && known.revision >= revision {
		return nil
	}
	stored, err := unseal(k.rootFile, sealed)
	if err != nil {
		return err
	}
	r, err := stored.parse(revision)
	if err != nil {
		return fmt.Errorf("the keyring is damaged (%w); restore a backup", err)
	}
	k.current.Store(r)
	k.renewCertificates()
	return nil
}

// update stores what change makes of the latest contents, unless it returns errUnchanged.
// change must replace the slices that it edits.
func (k *Keyring) update(ctx context.Context, change func(*ring, *contents) error) error {
	for {
		if err := k.refresh(ctx); err != nil {
			return err
		}
		r := k.current.Load()
		next := r.contents
		if err := change(r, &next); errors.Is(err, errUnchanged) {
			return nil
		} else if err != nil {
			return err
		}
		if written, err := k.write(ctx, next, r.revision); err != nil {
			return err
		} else if written {
			return k.refresh(ctx)
		}
	}
}

var errUnchanged = errors.New("nothing to change")

func (k *Keyring) write(ctx context.Context, next contents, over int64, conditions ...clientv3.Cmp) (bool, error) {
	sealed, err := seal(k.rootFile, next)
	if err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	result, err := k.store.Txn(ctx).
		If(append(conditions, clientv3.Compare(clientv3.ModRevision(StoreKey), "=", over))...).
		Then(clientv3.OpPut(StoreKey, string(sealed))).
		Commit()
	if err != nil {
		return false, fmt.Errorf("store the keyring: %w", err)
	}
	return result.Succeeded, nil
}
