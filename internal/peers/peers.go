// Package peers lets the replicas of a hub find and call one another.
//
// Each keeps its address in etcd under a lease, and beside it the names of the agents that have dialled it.
// So what a replica has said goes when it does, and at rest nothing is written. None of it decides who leads.
package peers

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"
	"k8s.io/klog/v2"

	"atoll.dev/atoll/internal/moment"
)

const (
	prefix = "/atoll/replicas/"
	// A key of presentPrefix ends in a lease, and one of agentsPrefix in a cluster's name. Both hold an address.
	presentPrefix = prefix + "present/"
	agentsPrefix  = prefix + "agents/"

	leaseLife = 10 * time.Second
	// patience bounds a call to the store.
	patience = 3 * time.Second
	retry    = 250 * time.Millisecond
)

// Peers is one replica's view of the others.
type Peers struct {
	// Transport calls another replica as this one, over HTTP/1.1.
	Transport http.RoundTripper

	store   *clientv3.Client
	address string
	// lease is zero until the replica has one.
	lease   atomic.Int64
	records records
}

// New returns the peers of the replica at an address.
func New(store *clientv3.Client, address string, transport http.RoundTripper) *Peers {
	return &Peers{Transport: transport, store: store, address: address, records: records{byKey: map[string]*record{}}}
}

// Run keeps the replica known to the others, and them to it, until ctx ends.
func (p *Peers) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	for _, step := range []func(context.Context){p.attend, p.follow} {
		running.Go(func() {
			for ; ctx.Err() == nil; moment.Sleep(ctx, retry) {
				step(ctx)
			}
		})
	}
}

// attend keeps the replica's address in the store for as long as one lease lasts.
func (p *Peers) attend(ctx context.Context) {
	call, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	lease, err := p.store.Grant(call, int64(leaseLife.Seconds()))
	if err != nil {
		return
	}
	defer p.revoke(ctx, lease.ID)
	session, err := concurrency.NewSession(p.store, concurrency.WithLease(lease.ID), concurrency.WithContext(ctx))
	if err != nil {
		return
	}
	defer session.Orphan()
	if _, err := p.store.Put(call, presentPrefix+strconv.FormatInt(int64(lease.ID), 16), p.address, clientv3.WithLease(lease.ID)); err != nil {
		return
	}
	p.lease.Store(int64(lease.ID))
	defer time.AfterFunc(3*leaseLife, func() { p.lookForTwin(ctx) }).Stop()
	<-session.Done()
}

func (p *Peers) revoke(ctx context.Context, lease clientv3.LeaseID) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	_, _ = p.store.Revoke(ctx, lease) // Or else it expires.
}

// lookForTwin is called once any earlier process at this address has been forgotten.
func (p *Peers) lookForTwin(ctx context.Context) {
	if p.records.addresses()[p.address] > 1 {
		klog.FromContext(ctx).Error(errors.New("another replica has the same address; give each its own with --replica-address"),
			"The replicas cannot reach one another", "address", p.address)
	}
}

// AwaitKnown returns once the store lists this replica, so that it hears whatever is told to all.
func (p *Peers) AwaitKnown(ctx context.Context) error {
	for p.lease.Load() == 0 && ctx.Err() == nil {
		moment.Sleep(ctx, retry/10)
	}
	return ctx.Err()
}
