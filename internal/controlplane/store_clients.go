package controlplane

import (
	"context"
	"sync"
	"time"
	_ "unsafe" // for go:linkname

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/kubernetes"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3client"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3rpc"
	"go.etcd.io/etcd/server/v3/proxy/grpcproxy/adapter"
	"k8s.io/apiserver/pkg/storage"
	etcdfeature "k8s.io/apiserver/pkg/storage/feature"
	"k8s.io/apiserver/pkg/storage/storagebackend"
)

// newStoreClient makes the API server's etcd clients, one for each resource. Kubernetes has
// no setting for a client without a gRPC connection, whose buffers and framing an embedded store can spare.
//
//go:linkname newStoreClient k8s.io/apiserver/pkg/storage/storagebackend/factory.newETCD3Client
var newStoreClient func(storagebackend.TransportConfig) (*kubernetes.Client, error)

// openStores holds the embedded stores of this process by their URLs.
var openStores sync.Map

// routeStoreClients leaves it to Kubernetes to dial any other etcd.
func routeStoreClients() {
	dial := newStoreClient
	newStoreClient = func(to storagebackend.TransportConfig) (*kubernetes.Client, error) {
		s, embedded := openStores.Load(to.ServerList[0])
		if !embedded {
			return dial(to)
		}
		client := &kubernetes.Client{Client: s.(*store).newClient()}
		client.Kubernetes = client
		return client, nil
	}
}

// newClient returns one that calls the store's functions. It writes only while the disk has room.
// It cannot stream a range, so Kubernetes reads in pages.
func (s *store) newClient() *clientv3.Client {
	server := s.etcd.Server
	client := v3client.New(server)
	client.KV = clientv3.NewKVFromKVClient(adapter.KvServerToKvClient(s.disk.GuardKV(v3rpc.NewQuotaKVServer(server))), client)
	client.Lease = clientv3.NewLeaseFromLeaseClient(adapter.LeaseServerToLeaseClient(s.disk.GuardLeases(v3rpc.NewQuotaLeaseServer(server))), client, time.Second)
	client.Watcher = clientv3.NewWatchFromWatchClient(queuedWatches{adapter.WatchServerToWatchClient(v3rpc.NewWatchServer(server))}, client)
	return client
}

// transport is the API server's way in, until the store closes.
func (s *store) transport(ctx context.Context) storagebackend.TransportConfig {
	openStores.Store(s.url, s)
	// Kubernetes serves lists from its caches only once an endpoint has said that it can, and our clients name none.
	etcdfeature.DefaultFeatureSupportChecker.CheckClient(ctx, endpoint{s.client, s.url}, storage.RequestWatchProgress)
	return storagebackend.TransportConfig{ServerList: []string{s.url}}
}

type endpoint struct {
	clientv3.Maintenance
	url string
}

func (e endpoint) Endpoints() []string { return []string{e.url} }
