package keyring

import (
	"bytes"
	"context"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"
)

// renewal keeps one thing that is made from the authority up to date.
type renewal struct {
	issue func() error
	// bundle is that of the ring that issue last succeeded with, and due when it is to run again.
	bundle []byte
	due    time.Time
}

// KeepFresh calls issue now, and again whenever the authorities change or a certificate that it
// issued would be halfway through its life. Calls never overlap, and a later one that fails is repeated.
// issue may only read the keyring and issue certificates.
func (k *Keyring) KeepFresh(issue func() error) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	r := &renewal{issue: issue}
	if err := k.renew(r); err != nil {
		return err
	}
	k.renewals = append(k.renewals, r)
	return nil
}

func (k *Keyring) renew(r *renewal) error {
	// Certificates expire by the wall clock, which also counts the time that a machine is suspended.
	current, now := k.current.Load(), time.Now().Round(0)
	if bytes.Equal(r.bundle, current.bundle) && now.Before(r.due) {
		return nil
	}
	if err := r.issue(); err != nil {
		return err
	}
	r.bundle, r.due = current.bundle, now.Add(k.lifetimes.Certificate/2)
	return nil
}

// renewCertificates is called with mu held.
func (k *Keyring) renewCertificates() {
	for _, r := range k.renewals {
		if err := k.renew(r); err != nil {
			klog.Background().Error(err, "Cannot renew a certificate, and will try again")
		}
	}
}

// Follow takes in other replicas' changes, and renews what ages, until ctx ends.
func (k *Keyring) Follow(ctx context.Context) {
	period := min(k.lifetimes.Certificate/8, k.lifetimes.Authority/8, time.Minute)
	var loops sync.WaitGroup
	loops.Go(func() { wait.UntilWithContext(ctx, k.watch, time.Second) })
	loops.Go(func() {
		wait.UntilWithContext(ctx, func(ctx context.Context) { complain(ctx, k.renewAuthority(ctx)) }, period)
	})
	// This one needs no store, so it does not wait for one.
	wait.UntilWithContext(ctx, func(context.Context) {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.renewCertificates()
	}, period)
	loops.Wait()
}

// watch reads the keyring once the watch stands too, so that no change falls between the two.
func (k *Keyring) watch(ctx context.Context) {
	ctx, cancel := context.WithCancel(clientv3.WithRequireLeader(ctx))
	defer cancel()
	for range k.store.Watch(ctx, StoreKey, clientv3.WithCreatedNotify()) {
		if err := k.refresh(ctx); err != nil {
			complain(ctx, err)
			return
		}
	}
}

func complain(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		klog.FromContext(ctx).Error(err, "Cannot keep up with the keyring, and will try again")
	}
}
