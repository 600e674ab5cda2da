package peers

import (
	"context"
	"strings"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"
)

// watchLife bounds how long a watch on an etcd member that has frozen can hide the news.
const watchLife = 5 * time.Second

// records is a copy of the keys under prefix.
type records struct {
	mu    sync.Mutex
	byKey map[string]*record
	// revision is the store's, as far as the copy has come.
	revision int64
}

// record is never changed. One that is only waited for has no address.
type record struct {
	address  string
	revision int64
	// replaced is closed when the key is written or deleted.
	replaced chan struct{}
}

// follow lists the records, and watches them for a while.
func (p *Peers) follow(ctx context.Context) {
	call, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	list, err := p.store.Get(call, prefix, clientv3.WithPrefix())
	if err != nil {
		return
	}
	p.records.replace(list.Kvs, list.Header.Revision)

	ctx, stop := context.WithTimeout(ctx, watchLife)
	defer stop()
	for news := range p.store.Watch(ctx, prefix, clientv3.WithPrefix(), clientv3.WithRev(list.Header.Revision+1)) {
		for _, event := range news.Events {
			p.records.apply(event.Kv)
		}
	}
}

func (r *records) replace(kvs []*mvccpb.KeyValue, revision int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	listed := map[string]bool{}
	for _, kv := range kvs {
		listed[string(kv.Key)] = true
		r.set(string(kv.Key), string(kv.Value), kv.ModRevision)
	}
	for key, known := range r.byKey {
		if !listed[key] && (known.address != "" || known.revision < revision) {
			r.set(key, "", revision)
		}
	}
	r.revision = revision
}

// apply takes a key that has no value for deleted.
func (r *records) apply(kv *mvccpb.KeyValue) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.set(string(kv.Key), string(kv.Value), kv.ModRevision)
	r.revision = kv.ModRevision
}

func (r *records) set(key, address string, revision int64) {
	if known := r.byKey[key]; known != nil {
		if known.revision == revision && known.address == address {
			return
		}
		close(known.replaced)
		delete(r.byKey, key)
	}
	if address != "" {
		r.byKey[key] = &record{address, revision, make(chan struct{})}
	}
}

// get returns a record with no address, and the revision at which that is known, if there is no such key.
func (r *records) get(key string) *record {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byKey[key] == nil {
		r.byKey[key] = &record{revision: r.revision, replaced: make(chan struct{})}
	}
	return r.byKey[key]
}

// addresses counts the replicas that are present at each.
func (r *records) addresses() map[string]int {
	r.mu.Lock()
	defer r.mu.Unlock()
	counts := map[string]int{}
	for key, known := range r.byKey {
		if strings.HasPrefix(key, presentPrefix) {
			counts[known.address]++
		}
	}
	return counts
}
