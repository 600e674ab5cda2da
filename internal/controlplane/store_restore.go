package controlplane

import (
	"context"
	"errors"
	"os"

	"go.etcd.io/etcd/client/pkg/v3/fileutil"
	clientv3 "go.etcd.io/etcd/client/v3"
	storebackend "go.etcd.io/etcd/server/v3/storage/backend"
	etcdlayout "go.etcd.io/etcd/server/v3/storage/datadir"
	"go.etcd.io/etcd/server/v3/storage/mvcc"
)

// Contents are what a plane is restored from.
type Contents struct {
	RootKey []byte
	// Revision is where the store goes on from. All before it count as compacted.
	Revision int64
	// Fill writes the keys.
	Fill func(context.Context, clientv3.KV) error
}

// Restore makes a data folder out of one that is new or empty, and fills its store or else an empty
// outside etcd. If it fails it undoes that, and no plane starts on what a crash leaves.
func Restore(ctx context.Context, folder string, etcd Etcd, contents Contents) (err error) {
	if err := etcd.Check(); err != nil {
		return err
	}
	dir := &dataDir{root: folder, draft: restoreDraftFile}
	existed := fileutil.Exist(folder)
	if err := dir.open(); err != nil {
		return err
	}
	defer dir.close()
	defer func() {
		if err == nil {
			return
		}
		if err = errors.Join(err, dir.discard()); !existed {
			_ = os.Remove(folder) // It stays if anything is left in it.
		}
	}()

	if err := errors.Join(dir.bind(etcd.Outside()), dir.writeRootKey(contents.RootKey)); err != nil {
		return err
	}
	if etcd.Outside() {
		err = restoreOutside(ctx, etcd, contents)
	} else {
		err = restoreEmbedded(ctx, dir.path(storeFolder), contents)
	}
	if err != nil {
		return err
	}
	return dir.commit()
}

func restoreEmbedded(ctx context.Context, folder string, contents Contents) error {
	s, err := startStore(folder, false)
	if err != nil {
		return err
	}
	s.close()
	if err := raiseRevision(folder, contents.Revision); err != nil {
		return err
	}
	if s, err = startStore(folder, false); err != nil {
		return err
	}
	defer s.close()
	return contents.Fill(ctx, s.client)
}

// raiseRevision marks a stopped store as compacted at a revision, which etcd then never goes below.
func raiseRevision(folder string, revision int64) error {
	db := storebackend.NewDefaultBackend(storeLogger(), etcdlayout.ToBackendFileName(folder))
	mvcc.SetScheduledCompact(db.BatchTx(), revision)
	mvcc.SetFinishedCompact(db.BatchTx(), revision)
	return db.Close()
}
