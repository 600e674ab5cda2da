package controlplane

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"atoll.dev/atoll/internal/controlplane/shift"
)

// These keys describe an outside etcd rather than the hub. They lack the leading slash, which keeps them out of backups.
const (
	restoringKey = "atoll_restoring"
	shiftKey     = "atoll_revision_shift"
)

// openOutside refuses an etcd that is half restored, and reaches one that was restored in full through a relay.
func openOutside(ctx context.Context, etcd Etcd) (backend, error) {
	direct, err := etcd.Dial(ctx)
	if err != nil {
		return backend{}, err
	}
	outside := backend{client: direct, transport: etcd.transport(), close: func() { _ = direct.Close() }} // It reports only that its context has ended.
	var by shift.Offset
	if err := Persist(ctx, func() (err error) {
		by, err = readShift(ctx, direct)
		return err
	}); err != nil {
		outside.close()
		return backend{}, err
	}
	if by == 0 {
		return outside, nil
	}
	return outside.shifted(by)
}

// readShift returns zero for an etcd that was never restored into.
func readShift(ctx context.Context, store clientv3.KV) (shift.Offset, error) {
	ctx, cancel := context.WithTimeout(ctx, etcdWait)
	defer cancel()
	found, err := store.Txn(ctx).Then(clientv3.OpGet(restoringKey), clientv3.OpGet(shiftKey)).Commit()
	if err != nil {
		return 0, fmt.Errorf("read etcd: %w", err)
	}
	restoring, shifted := found.Responses[0].GetResponseRange().Kvs, found.Responses[1].GetResponseRange().Kvs
	if len(restoring) > 0 {
		return 0, errors.New("a restore into this etcd is under way or was cut short; wait for it, or empty the etcd and restore again")
	}
	if len(shifted) == 0 {
		return 0, nil
	}
	by, err := strconv.ParseInt(string(shifted[0].Value), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("the key %s in etcd is damaged; restore a backup", shiftKey)
	}
	return shift.Offset(by), nil
}

// restoreOutside fills an empty etcd. No plane starts on it until that is done.
func restoreOutside(ctx context.Context, etcd Etcd, contents Contents) (err error) {
	client, err := etcd.Dial(ctx)
	if err != nil {
		return err
	}
	defer client.Close() //nolint:errcheck // It reports only that its context has ended.
	claim, err := client.Txn(ctx).
		If(clientv3.Compare(clientv3.CreateRevision("\x00"), "=", 0).WithRange("\x00")).
		Then(clientv3.OpPut(restoringKey, "")).Commit()
	if err != nil {
		return fmt.Errorf("write to etcd: %w", err)
	}
	if !claim.Succeeded {
		return errors.New("that etcd is not empty; restore into a new one, or stop all that uses it and delete every key")
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, undoRestore(ctx, client))
		}
	}()

	if err := contents.Fill(ctx, client); err != nil {
		return err
	}
	// Whatever an old revision is shifted to, it is below the claim's and so gone.
	if _, err := client.Compact(ctx, claim.Header.Revision); err != nil {
		return fmt.Errorf("compact etcd: %w", err)
	}
	by := max(contents.Revision-claim.Header.Revision, 0)
	if _, err := client.Txn(ctx).Then(clientv3.OpPut(shiftKey, strconv.FormatInt(by, 10)), clientv3.OpDelete(restoringKey)).Commit(); err != nil {
		return fmt.Errorf("write to etcd: %w", err)
	}
	return nil
}

func undoRestore(ctx context.Context, client *clientv3.Client) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	_, err := client.Txn(ctx).Then(clientv3.OpDelete("/", clientv3.WithPrefix()), clientv3.OpDelete(shiftKey), clientv3.OpDelete(restoringKey)).Commit()
	if err != nil {
		return errors.New("what was written is still in etcd; delete every key before the next try")
	}
	return nil
}
