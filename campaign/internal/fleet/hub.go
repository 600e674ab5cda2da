package fleet

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sync/errgroup"
	utilrand "k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"atoll.dev/atoll/campaign/internal/store"
	"atoll.dev/atoll/internal/testbed/child"
)

// A Replica is one process of the hub. Its address outlasts restarts and restores.
type Replica struct {
	*Program
	address string
}

func (f *Fleet) startHub() (err error) {
	for i := range f.replicas {
		f.replicas[i] = &Replica{Program: f.server(fmt.Sprint("hub-", i)), address: child.FreeAddress()}
	}
	if err := f.newStore(); err != nil {
		return err
	}
	if err := f.startReplicas(); err != nil {
		return err
	}
	if f.config, err = clientcmd.BuildConfigFromFlags("", f.replicas[0].kubeconfig()); err == nil {
		f.client, err = rest.HTTPClientFor(f.config)
	}
	return err
}

func (f *Fleet) newStore() (err error) {
	f.Store, err = store.Start(filepath.Join(f.dir, "etcd-"+rand.Text()), f.recorder)
	return err
}

// startReplicas starts each as on a new machine.
func (f *Fleet) startReplicas() error {
	var starts errgroup.Group
	for _, r := range f.replicas {
		if err := os.RemoveAll(r.dir); err != nil {
			return err
		}
		r.args = []string{"serve", "--listen", r.address, "--etcd-servers", f.Store.URL, "--root-key-file", f.rootKey()}
		starts.Go(func() error { return r.Start() })
	}
	return starts.Wait()
}

// addresses are what a load balancer would try: the replicas that are up, in any order.
func (f *Fleet) addresses() (addresses []string) {
	for _, r := range f.upReplicas() {
		addresses = append(addresses, r.address)
	}
	return addresses
}

func (f *Fleet) upReplicas() (up []*Replica) {
	for _, i := range utilrand.Perm(len(f.replicas)) {
		if f.replicas[i].up.Load() {
			up = append(up, f.replicas[i])
		}
	}
	return up
}

// Leader returns the replica that leads and is up, or nil, and a way to end its lease early.
func (f *Fleet) Leader(ctx context.Context) (_ *Replica, expire func()) {
	address, expire := f.Store.Leader(ctx)
	for _, r := range f.upReplicas() {
		if r.address == address {
			return r, expire
		}
	}
	return nil, expire
}

// Freeze suspends a replica until thaw is called. No user's call is caught in it, to be carried out long after.
func (f *Fleet) Freeze(r *Replica) (thaw func()) {
	f.calls.Lock()
	defer f.calls.Unlock()
	r.up.Store(false)
	r.process().Signal(syscall.SIGSTOP)
	return func() {
		r.process().Signal(syscall.SIGCONT)
		r.up.Store(true)
	}
}

// Backup saves the hub to a new file.
func (f *Fleet) Backup(ctx context.Context) (file string, err error) {
	err = retry(ctx, func() error {
		file = filepath.Join(f.dir, "backup-"+rand.Text())
		_, err := f.atoll("backup", file)
		return err
	})
	return file, err
}

// Destroy kills every replica, and loses the store.
func (f *Fleet) Destroy() {
	for _, r := range f.replicas {
		r.Kill()
	}
	f.Store.Close()
	f.Store = nil
}

// Restore rebuilds a destroyed hub from a backup, and starts it paused.
func (f *Fleet) Restore(file string) error {
	if err := f.newStore(); err != nil {
		return err
	}
	args := []string{"restore", file, "--data-dir", filepath.Join(f.dir, "restored-"+rand.Text()), "--etcd-servers", f.Store.URL}
	if _, err := f.run(os.DevNull, args...); err != nil {
		return err
	}
	return f.startReplicas()
}

// Resume lets a restored hub act.
func (f *Fleet) Resume(ctx context.Context) error {
	return retry(ctx, func() error {
		_, err := f.atoll("resume", "--yes")
		return err
	})
}
