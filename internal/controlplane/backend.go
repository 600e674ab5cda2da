package controlplane

import (
	"context"
	"crypto/rand"

	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/apiserver/pkg/storage/storagebackend"
)

// backend is either kind of store, as the rest of a plane sees it.
type backend struct {
	client    *clientv3.Client
	transport storagebackend.TransportConfig
	// failed is nil for an outside cluster, which is waited for however long it is away.
	failed <-chan struct{}
	close  func()
}

func (p *Plane) openBackend(ctx context.Context, config Config, dir *dataDir) (_ backend, err error) {
	if config.Etcd.Outside() {
		return openOutside(ctx, config.Etcd)
	}
	if p.store, err = startStore(dir.path(storeFolder), config.NoFsync); err != nil {
		return backend{}, err
	}
	return backend{client: p.store.client, transport: p.store.transport(ctx), failed: p.store.failed(), close: p.store.close}, nil
}

// privateURL names a store in this process, and is never resolved. Kubernetes keeps one compactor for each name.
func privateURL() string { return "http://" + rand.Text() + ".invalid" }
