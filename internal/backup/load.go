package backup

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"atoll.dev/atoll/internal/pause"
)

// These keep a transaction within etcd's default limits.
const (
	batchKeys  = 128
	batchBytes = 1 << 20
)

// NextEpoch returns the epoch of a restore at the given time, which is also the revision that its store goes on from.
//
// A backup cannot say how far its hub went on, nor how often it has been restored, so the number comes from the
// clock. No store makes a write in each microsecond, so none has ever caught up with it.
func (h *Header) NextEpoch(now time.Time) int64 {
	return max(now.UnixMicro(), h.Taken.UnixMicro(), h.Revision, h.Epoch) + 1
}

// Load puts the backup's keys into an empty store, and leaves the hub paused.
func (f *File) Load(ctx context.Context, store clientv3.KV, epoch int64) error {
	paused, err := json.Marshal(pause.Restore{Epoch: epoch, BackedUp: f.Taken, Restored: time.Now().UTC(), Paused: true})
	if err != nil {
		return err
	}
	batch, size := []clientv3.Op{clientv3.OpPut(pause.Key, string(paused))}, 0
	flush := func() error {
		_, err := store.Txn(ctx).Then(batch...).Commit()
		batch, size = nil, 0
		return err
	}
	_, err = f.each(func(key, value []byte) (err error) {
		if len(batch) == batchKeys || size+len(key)+len(value) > batchBytes {
			err = flush()
		}
		batch, size = append(batch, clientv3.OpPut(string(key), string(value))), size+len(key)+len(value)
		return err
	})
	if err == nil {
		err = flush()
	}
	if err != nil {
		return fmt.Errorf("fill the store: %w", err)
	}
	return nil
}
