package backup

import (
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"atoll.dev/atoll/internal/pause"
	"atoll.dev/atoll/internal/version"
)

const (
	// root starts all of a hub's keys, but for those that describe the store itself.
	root     = "/"
	pageSize = 500
)

// Write writes a backup of the store as it is now, however slowly w takes it.
func Write(ctx context.Context, w io.Writer, store clientv3.KV, rootKey []byte) error {
	return write(ctx, w, &history{store: store, every: keepEvery, kept: time.Now()}, rootKey)
}

func write(ctx context.Context, w io.Writer, h *history, rootKey []byte) error {
	restore, err := pause.Read(ctx, h.store)
	if err != nil {
		return err
	}
	now, err := h.store.Get(ctx, root)
	if err != nil {
		return fmt.Errorf("read the store: %w", err)
	}
	header := Header{Release: version.Get(), Taken: time.Now().UTC(), Revision: now.Header.Revision, Epoch: restore.Epoch, RootKey: rootKey}
	return encode(w, header, func(visit func(key, value []byte) error) error { return h.dump(ctx, header.Revision, visit) })
}

func encode(w io.Writer, header Header, each func(visit func(key, value []byte) error) error) error {
	hash := sha256.New()
	summed := io.MultiWriter(w, hash)
	described, err := json.Marshal(header)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(summed, "%s%d\n", magic, Format); err != nil {
		return err
	}
	entries, _ := gzip.NewWriterLevel(summed, gzip.BestSpeed) // The level is valid.
	if err := (entry{kind: headerEntry, value: described}).writeTo(entries); err != nil {
		return err
	}
	if err := each(func(key, value []byte) error { return entry{storeEntry, key, value}.writeTo(entries) }); err != nil {
		return err
	}
	if err := entries.Close(); err != nil {
		return err
	}
	_, err = w.Write(hash.Sum(nil))
	return err
}

// dump leaves out the keys that have a lease. They are Events and the claims of running
// processes, and without their leases they would never go.
func (h *history) dump(ctx context.Context, revision int64, visit func(key, value []byte) error) error {
	for from := root; ; {
		page, err := h.store.Get(ctx, from, clientv3.WithRange(clientv3.GetPrefixRangeEnd(root)), clientv3.WithLimit(pageSize), clientv3.WithRev(revision))
		if err != nil {
			return fmt.Errorf("read the store at revision %d: %w", revision, err)
		}
		for _, kv := range page.Kvs {
			if from = string(kv.Key) + "\x00"; kv.Lease != 0 || string(kv.Key) == pause.Key {
				continue
			}
			h.keep(ctx)
			if err := visit(kv.Key, kv.Value); err != nil {
				return err
			}
		}
		if !page.More {
			return nil
		}
	}
}
