package controlplane

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3client"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3rpc"
	"go.etcd.io/etcd/server/v3/proxy/grpcproxy/adapter"
	"google.golang.org/grpc"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/test/bufconn"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apiserver/pkg/server/egressselector"
	"k8s.io/apiserver/pkg/storage/storagebackend"

	"atoll.dev/atoll/internal/controlplane/space"
)

const (
	storeQuota = 8 << 30 // the most that etcd recommends
	// pipeSize is small because the API server opens a connection for each resource.
	pipeSize = 16 << 10
)

var errStoreStopped = errors.New("the store stopped by itself; see the log above for the cause")

// store is a one-member etcd that only this process can reach.
type store struct {
	etcd   *embed.Etcd
	client *clientv3.Client
	server *grpc.Server
	pipes  *bufconn.Listener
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

	// By default gRPC hangs up on clients that ping as often as the API server's do.
	pings := grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: embed.DefaultGRPCKeepAliveMinTime})
	s := &store{
		etcd:   etcd,
		client: v3client.New(etcd.Server),
		server: v3rpc.Server(etcd.Server, nil, disk.Intercept, pings),
		disk:   disk,
		pipes:  bufconn.Listen(pipeSize),
	}
	s.client.KV = clientv3.NewKVFromKVClient(adapter.KvServerToKvClient(disk.Guard(v3rpc.NewQuotaKVServer(etcd.Server))), s.client)
	ctx, stop := context.WithCancel(context.Background())
	var upkeep sync.WaitGroup
	upkeep.Go(func() { s.keepUp(ctx) })
	s.stopUpkeep = func() { stop(); upkeep.Wait() }
	go s.server.Serve(s.pipes) //nolint:errcheck // Pipes fail only by being closed.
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

// transport leads the API server's etcd clients to the store.
func (s *store) transport() storagebackend.TransportConfig {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) { return s.pipes.DialContext(ctx) }
	return storagebackend.TransportConfig{
		// Never resolved. Kubernetes keeps one compactor for each name, across the whole process.
		ServerList:   []string{"http://" + rand.Text() + ".invalid"},
		EgressLookup: func(egressselector.NetworkContext) (utilnet.DialFunc, error) { return dial, nil },
	}
}

func (s *store) failed() <-chan struct{} { return s.etcd.Server.StopNotify() }

func (s *store) close() {
	s.stopUpkeep()
	_ = s.client.Close() // It reports only that its context has ended.
	s.server.Stop()
	s.etcd.Close()
}
