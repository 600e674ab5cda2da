package hub

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/apimachinery/pkg/util/wait"

	"atoll.dev/atoll/internal/pause"
)

// identityKey is in the store, so that the identity follows the records that it vouches for.
const identityKey = "/atoll/identity"

// storeCheckPeriod is how often a replica asks whether an outside etcd is still the one that it started on.
const storeCheckPeriod = 2 * time.Second

var errStoreReplaced = errors.New("etcd has been emptied or restored under this replica, whose caches no longer hold; start it again once etcd has the hub's data")

// loadIdentity returns the hub's identity, which the first call on a store makes.
func loadIdentity(ctx context.Context, store clientv3.KV) ([]byte, error) {
	fresh := rand.Text()
	result, err := store.Txn(ctx).
		If(clientv3.Compare(clientv3.CreateRevision(identityKey), "=", 0)).
		Then(clientv3.OpPut(identityKey, fresh)).
		Else(clientv3.OpGet(identityKey)).
		Commit()
	if err != nil {
		return nil, fmt.Errorf("load the hub's identity: %w", err)
	}
	if result.Succeeded {
		return []byte(fresh), nil
	}
	return result.Responses[0].GetResponseRange().Kvs[0].Value, nil
}

// checkStore fails unless the store is the one that the replica started on. A replica outwaits an etcd that
// is lost, and could find a restored one at the same address. It would then lead, knowing nothing of the pause.
func (h *runningHub) checkStore(ctx context.Context) error {
	identity, err := h.plane.Store().Get(ctx, identityKey)
	if err != nil {
		return fmt.Errorf("read the hub's identity: %w", err)
	}
	restore, err := pause.Read(ctx, h.plane.Store())
	if err != nil {
		return err
	}
	if len(identity.Kvs) == 0 || !bytes.Equal(identity.Kvs[0].Value, h.renderer.Identity) || restore.Epoch != h.pause.Restore().Epoch {
		return errStoreReplaced
	}
	return nil
}

// watchStore returns nil when ctx ends, or an error as soon as the store turns out to be another.
func (h *runningHub) watchStore(ctx context.Context) error {
	if h.peers == nil {
		<-ctx.Done()
		return nil
	}
	if wait.PollUntilContextCancel(ctx, storeCheckPeriod, false, func(ctx context.Context) (bool, error) {
		return errors.Is(h.checkStore(ctx), errStoreReplaced), nil
	}) == nil {
		return errStoreReplaced
	}
	return nil
}
