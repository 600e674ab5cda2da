package backup

import (
	"context"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// compactionKey is where API servers agree on who compacts. One does so only if nobody has
// written the key for five minutes, and only up to the start of that time.
const compactionKey = "compact_rev_key"

// keepEvery leaves most of those five minutes for a reader that stalls. One that stalls for good keeps nothing.
const keepEvery = time.Minute

// history keeps the revision that a backup reads from being compacted, for as long as the backup gets on.
type history struct {
	store clientv3.KV
	every time.Duration
	kept  time.Time
}

// keep is called at each step. It fails if there is no such key yet, or no room to write, and then nothing is compacted either.
func (h *history) keep(ctx context.Context) {
	if time.Since(h.kept) >= h.every {
		h.kept = time.Now()
		_, _ = h.store.Put(ctx, compactionKey, "", clientv3.WithIgnoreValue())
	}
}
