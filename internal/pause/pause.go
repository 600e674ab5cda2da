// Package pause keeps a restored hub from writing to its members until a person resumes it.
//
// A pause begins only with a restore, before any replica runs, and ends once. So a replica reads it at
// its start, and one that hears late of its end errs on the safe side.
package pause

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/apimachinery/pkg/util/wait"
)

// Key is where the store has its Restore. A hub that was never restored has none.
const Key = "/atoll/restore"

// pollInterval is how often a paused replica looks whether another has been resumed.
const pollInterval = 500 * time.Millisecond

// Restore is the record of a hub's latest restore.
type Restore struct {
	// Epoch is higher than that of any earlier restore of the same hub.
	Epoch int64 `json:"epoch"`
	// BackedUp is when the backup was taken, and Restored when it was put back.
	BackedUp time.Time `json:"backedUp"`
	Restored time.Time `json:"restored"`
	Paused   bool      `json:"paused"`
}

// Switch says whether the hub is paused.
type Switch struct {
	restore Restore
	once    sync.Once
	off     chan struct{}
}

// Load reads the switch from the store, and keeps it current until ctx ends.
func Load(ctx context.Context, store clientv3.KV) (*Switch, error) {
	restore, err := Read(ctx, store)
	if err != nil {
		return nil, err
	}
	s := &Switch{restore: restore, off: make(chan struct{})}
	if restore.Paused {
		go s.follow(ctx, store)
	} else {
		s.turnOff()
	}
	return s, nil
}

// Read returns the stored Restore, which is zero if there has been none.
func Read(ctx context.Context, store clientv3.KV) (restore Restore, _ error) {
	stored, err := store.Get(ctx, Key)
	if err == nil && len(stored.Kvs) > 0 {
		err = json.Unmarshal(stored.Kvs[0].Value, &restore)
	}
	if err != nil {
		return restore, fmt.Errorf("read whether the hub is paused: %w", err)
	}
	return restore, nil
}

func (s *Switch) follow(ctx context.Context, store clientv3.KV) {
	_ = wait.PollUntilContextCancel(ctx, pollInterval, false, func(ctx context.Context) (bool, error) {
		if restore, err := Read(ctx, store); err == nil && !restore.Paused {
			s.turnOff()
		}
		return !s.On(), nil
	})
}

func (s *Switch) turnOff() { s.once.Do(func() { close(s.off) }) }

// On reports whether the hub is paused. A nil Switch is off.
func (s *Switch) On() bool {
	if s == nil {
		return false
	}
	select {
	case <-s.off:
		return false
	default:
		return true
	}
}

// Wait returns nil once the hub is not paused, or ctx's error.
func (s *Switch) Wait(ctx context.Context) error {
	if !s.On() {
		return nil
	}
	select {
	case <-s.off:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Restore returns the hub's latest, which is zero if there has been none.
func (s *Switch) Restore() Restore {
	restore := s.restore
	restore.Paused = s.On()
	return restore
}

// Resume ends the pause, on every replica and for good.
func (s *Switch) Resume(ctx context.Context, store clientv3.KV) error {
	restore := s.Restore()
	if !restore.Paused {
		return nil
	}
	restore.Paused = false
	record, err := json.Marshal(restore)
	if err == nil {
		_, err = store.Put(ctx, Key, string(record))
	}
	if err != nil {
		return fmt.Errorf("store the end of the pause: %w", err)
	}
	s.turnOff()
	return nil
}
