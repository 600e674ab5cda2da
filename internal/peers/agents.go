package peers

import (
	"context"

	clientv3 "go.etcd.io/etcd/client/v3"

	"atoll.dev/atoll/internal/moment"
)

// Holder returns the address of the other replica that a cluster's agent has dialled last, or "" if
// there is none. The channel is closed when it is worth asking again.
func (p *Peers) Holder(cluster string) (address string, stale <-chan struct{}) {
	known := p.records.get(agentsPrefix + cluster)
	if known.address == p.address {
		return "", known.replaced
	}
	return known.address, known.replaced
}

// Hold tells the others that a cluster's agent has dialled this replica. It returns
// when ctx ends, or when another replica has since said the same of itself.
func (p *Peers) Hold(ctx context.Context, cluster string) {
	key := agentsPrefix + cluster
	var said int64
	defer func() { p.retract(ctx, key, said) }()
	for ctx.Err() == nil {
		known := p.records.get(key)
		switch later := known.revision > said; {
		case said == 0, later && known.address == "": // It has gone with an earlier lease.
			if said = p.say(ctx, key); said == 0 {
				moment.Sleep(ctx, retry)
			}
			continue
		case later && known.address != p.address:
			return
		}
		select {
		case <-ctx.Done():
		case <-known.replaced:
		}
	}
}

// say returns the revision of its write, or zero.
func (p *Peers) say(ctx context.Context, key string) int64 {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	answer, err := p.store.Put(ctx, key, p.address, clientv3.WithLease(clientv3.LeaseID(p.lease.Load())))
	if err != nil {
		return 0
	}
	return answer.Header.Revision
}

// retract only spares the others from calling in vain, so it tries once.
func (p *Peers) retract(ctx context.Context, key string, said int64) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	_, _ = p.store.Txn(ctx).If(clientv3.Compare(clientv3.ModRevision(key), "=", said)).Then(clientv3.OpDelete(key)).Commit()
}
