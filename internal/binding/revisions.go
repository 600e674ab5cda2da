package binding

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/klauspost/compress/s2"
	clientv3 "go.etcd.io/etcd/client/v3"

	"atoll.dev/atoll/internal/object"
)

const revisionPrefix = "/atoll/revisions/"

// Sealer encrypts a value for one key of the store.
type Sealer interface {
	Seal(ctx context.Context, key string, plain []byte) ([]byte, error)
	Open(ctx context.Context, key string, sealed []byte) ([]byte, error)
}

// Revisions keeps the contents that a source's rollout names, each once. They are sealed, since any may be a Secret.
type Revisions struct {
	KV     clientv3.KV
	Sealer Sealer
}

// Get returns a content.
func (r Revisions) Get(ctx context.Context, source object.Key, id string) ([]byte, error) {
	key := revisionsOf(source) + id
	found, err := r.KV.Get(ctx, key)
	if err != nil {
		return nil, fmt.Errorf("read a held revision: %w", err)
	}
	if len(found.Kvs) == 0 {
		return nil, fmt.Errorf("the store lacks %s; restore the hub from a backup, or atoll release the object and adopt it again", key)
	}
	compressed, err := r.Sealer.Open(ctx, key, found.Kvs[0].Value)
	if err != nil {
		return nil, fmt.Errorf("open a held revision: %w", err)
	}
	return s2.Decode(nil, compressed)
}

// Put stores a content.
func (r Revisions) Put(ctx context.Context, source object.Key, id string, content []byte) error {
	key := revisionsOf(source) + id
	sealed, err := r.Sealer.Seal(ctx, key, s2.EncodeBetter(nil, content))
	if err == nil {
		_, err = r.KV.Put(ctx, key, string(sealed))
	}
	if err != nil {
		return fmt.Errorf("store the revision: %w", err)
	}
	return nil
}

// Keep removes every content of a source but the given ones, also those that a crash left behind.
func (r Revisions) Keep(ctx context.Context, source object.Key, ids []string) error {
	stored, err := r.KV.Get(ctx, revisionsOf(source), clientv3.WithPrefix(), clientv3.WithKeysOnly())
	for i := 0; err == nil && i < len(stored.Kvs); i++ {
		if key := string(stored.Kvs[i].Key); !slices.Contains(ids, strings.TrimPrefix(key, revisionsOf(source))) {
			_, err = r.KV.Delete(ctx, key)
		}
	}
	if err != nil {
		return fmt.Errorf("remove old revisions: %w", err)
	}
	return nil
}

func revisionsOf(source object.Key) string {
	return revisionPrefix + strings.TrimPrefix(path(source), prefix) + "/"
}
