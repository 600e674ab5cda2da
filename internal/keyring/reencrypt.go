package keyring

import (
	"context"
	"fmt"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"golang.org/x/sync/errgroup"
)

const (
	// Grace is longer than the API server lets a write take, so none that began under the old key ends after it.
	Grace = 70 * time.Second
	// ShortestGrace still lets every replica hear of the new key.
	ShortestGrace = 3 * freshness

	pageSize = 500
	// rewriters share the store's commits, and leave it room for the hub's own writes.
	rewriters = 8
)

// EncryptionKey describes one key of secret data.
type EncryptionKey struct {
	Generation int
	Created    time.Time
}

// EncryptionKeys returns those that data may be under. The first encrypts.
func (k *Keyring) EncryptionKeys() []EncryptionKey {
	var all []EncryptionKey
	for _, e := range k.current.Load().Encryption {
		all = append(all, EncryptionKey{e.Generation, e.Created})
	}
	return all
}

func newEncryptionKey(generation int) encryptionKey {
	return encryptionKey{Generation: generation, Created: time.Now(), Key: randomKey()}
}

// RotateEncryption makes a new key, which encrypts from now on. Reencrypt finishes the rotation.
// grace is how long a write that is under way with the old key is given to reach the store.
func (k *Keyring) RotateEncryption(ctx context.Context, grace time.Duration) error {
	return k.update(ctx, func(r *ring, next *contents) error {
		if len(r.Encryption) > 1 {
			return ErrRotating
		}
		successor := newEncryptionKey(r.Encryption[0].Generation + 1)
		successor.Grace = grace
		next.Encryption = []encryptionKey{successor, r.Encryption[0]}
		return nil
	})
}

// Reencrypt finishes a rotation, if there is one: it puts all data under the new key, and then drops
// the old. It keeps no record of its progress but the data, so any replica can take up where another failed.
func (k *Keyring) Reencrypt(ctx context.Context) error {
	if err := k.refresh(ctx); err != nil {
		return err
	}
	keys := k.current.Load().Encryption
	if len(keys) == 1 {
		return nil
	}
	// Counting from now needs no agreement between clocks.
	graceOver := time.After(keys[0].Grace)
	if err := k.sweep(ctx, keys[1].Generation); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-graceOver:
	}
	if err := k.sweep(ctx, keys[1].Generation); err != nil {
		return err
	}
	return k.update(ctx, func(r *ring, next *contents) error {
		if len(r.Encryption) == 1 || r.Encryption[1].Generation != keys[1].Generation {
			return errUnchanged
		}
		next.Encryption = r.Encryption[:1]
		return nil
	})
}

// sweep rewrites each value in the store that is under the old key. It knows no kinds, so it can miss none.
func (k *Keyring) sweep(ctx context.Context, old int) error {
	for from, more := "/", true; more; {
		page, err := k.store.Get(ctx, from, clientv3.WithRange(clientv3.GetPrefixRangeEnd("/")), clientv3.WithLimit(pageSize))
		if err != nil {
			return fmt.Errorf("read the store: %w", err)
		}
		var writes errgroup.Group
		writes.SetLimit(rewriters)
		for _, kv := range page.Kvs {
			if generation, _, ok := splitSealed(kv.Value); ok && generation == old {
				writes.Go(func() error { return k.rewrite(ctx, string(kv.Key), kv.Value, kv.ModRevision) })
			}
			from = string(kv.Key) + "\x00"
		}
		if err := writes.Wait(); err != nil {
			return err
		}
		more = page.More
	}
	return nil
}

// rewrite yields to a write that came between. That used the new key, or came before the last sweep.
func (k *Keyring) rewrite(ctx context.Context, key string, value []byte, revision int64) error {
	plain, err := k.Open(ctx, key, value)
	if err != nil {
		return err
	}
	sealed, err := k.Seal(ctx, key, plain)
	if err != nil {
		return err
	}
	_, err = k.store.Txn(ctx).
		If(clientv3.Compare(clientv3.ModRevision(key), "=", revision)).
		Then(clientv3.OpPut(key, string(sealed), clientv3.WithIgnoreLease())).
		Commit()
	if err != nil {
		return fmt.Errorf("rewrite %s: %w", key, err)
	}
	return nil
}
