package controlplane

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"

	"atoll.dev/atoll/internal/controlplane/space"
)

// storeQuota is the most that etcd recommends.
const storeQuota = 8 << 30

var errStoreStopped = errors.New("the store stopped by itself; see the log above for the cause")

// store is a one-member etcd that only this process can reach.
type store struct {
	etcd   *embed.Etcd
	client *clientv3.Client
	url    string
	disk   *space.Disk
	// squeezed says that the store has been defragmented since its alarm was raised.
	squeezed bool
	// stopUpkeep returns once that has ended.
	stopUpkeep func()
}

func startStore(folder string, noFsync bool) (*store, error) {
	disk := &space.Disk{Folder: filepath.Dir(folder)}
	if err := disk.Check(); err != nil {
		return nil, fmt.Errorf("open the store in %s: %w", folder, err)
	}
	etcd, err := embed.StartEtcd(storeConfig(folder, noFsync))
	if err != nil {
		return nil, fmt.Errorf("open the store in %s: %w", folder, err)
	}
	select {
	case <-etcd.Server.ReadyNotify():
	case <-time.After(startTimeout):
		etcd.Close()
		return nil, fmt.Errorf("the store in %s did not become ready within %s", folder, startTimeout)
	}
	// A first start counts as done from here on, so the new member must be on disk.
	etcd.Server.Backend().ForceCommit()

	s := &store{etcd: etcd, url: privateURL(), disk: disk}
	s.client = s.newClient()
	ctx, stop := context.WithCancel(context.Background())
	var upkeep sync.WaitGroup
	upkeep.Go(func() { s.keepUp(ctx) })
	s.stopUpkeep = func() { stop(); upkeep.Wait() }
	return s, nil
}

func storeConfig(folder string, noFsync bool) *embed.Config {
	config := embed.NewConfig()
	config.Dir = folder
	config.ListenPeerUrls, config.ListenClientUrls = nil, nil
	config.EnableGRPCGateway = false
	config.UnsafeNoFsync = noFsync
	config.QuotaBackendBytes = storeQuota
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(storeLogger())
	// A lone member cannot lose an election, so a short one only shortens the start.
	config.TickMs, config.ElectionMs = 50, 250
	// The log is kept in memory for followers to catch up from, and there are none.
	config.SnapshotCount, config.SnapshotCatchUpEntries = 2000, 100
	return config
}

func (s *store) failed() <-chan struct{} { return s.etcd.Server.StopNotify() }

func (s *store) close() {
	s.stopUpkeep()
	_ = s.client.Close() // It reports only that its context has ended.
	openStores.Delete(s.url)
	s.etcd.Close()
}
