package backup

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3client"
	"k8s.io/apiserver/pkg/storage/etcd3"

	"atoll.dev/atoll/internal/pause"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newStore(t *testing.T) *clientv3.Client {
	config := embed.NewConfig()
	config.Dir, config.LogLevel, config.UnsafeNoFsync = t.TempDir(), "fatal", true
	config.ListenPeerUrls, config.ListenClientUrls = nil, nil
	config.TickMs, config.ElectionMs = 20, 100
	etcd, err := embed.StartEtcd(config)
	check(t, err)
	t.Cleanup(etcd.Close)
	<-etcd.Server.ReadyNotify()
	return v3client.New(etcd.Server)
}

// slowReader lets the hub's life go on between the parts of a download.
type slowReader struct {
	bytes.Buffer
	meanwhile func()
}

func (r *slowReader) Write(part []byte) (int, error) {
	r.meanwhile()
	return r.Buffer.Write(part)
}

func TestASlowBackupHoldsOneMomentWhileKubernetesCompacts(t *testing.T) {
	ctx, store, want := t.Context(), newStore(t), map[string]string{}
	put := func(key, value string, options ...clientv3.OpOption) {
		_, err := store.Put(ctx, key, value, options...)
		check(t, err)
	}
	for i := range 2 * pageSize {
		key := fmt.Sprintf("/registry/%04d", i)
		want[key] = string(bytes.Repeat([]byte(rand.Text()), 20))
		put(key, want[key])
	}
	lease, err := store.Grant(ctx, 3600)
	check(t, err)
	put("/registry/events/passing", "", clientv3.WithLease(lease.ID))
	put(pause.Key, `{"epoch": 7}`)

	// This is one turn of an API server's compactor.
	var version, revision, compacted int64
	compact := func() {
		put("/registry/0999", "later")
		version, revision, compacted, err = etcd3.Compact(ctx, store, version, revision)
		check(t, err)
	}
	version, revision, _, err = etcd3.Compact(ctx, store, 0, 0)
	check(t, err)
	// Turns are minutes apart, so the backup reads some keys between any two.
	turns, history := 0, &history{store: store}
	lastStep := history.kept
	download := &slowReader{meanwhile: func() {
		if history.kept.After(lastStep) {
			lastStep, turns = history.kept, turns+1
			compact()
		}
	}}
	check(t, write(ctx, download, history, []byte("root")))

	file, err := opened(t, filepath.Join(t.TempDir(), "b"), download.Bytes())
	check(t, err)
	got := map[string]string{}
	_, err = file.each(func(key, value []byte) error { got[string(key)] = string(value); return nil })
	if diff := cmp.Diff(want, got); err != nil || diff != "" || file.Epoch != 7 || turns < 3 {
		t.Errorf("after %d turns the backup has epoch %d (%v), and differs:\n%.1000s", turns, file.Epoch, err, diff)
	}
	for range 2 {
		compact()
	}
	if compacted <= file.Revision {
		t.Errorf("after a backup at revision %d, compaction is still at %d", file.Revision, compacted)
	}
}
