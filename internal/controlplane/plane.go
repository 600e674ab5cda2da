// Package controlplane runs etcd and kube-apiserver in this process, on one private data folder.
// The hub and the sandbox's members are both built on it.
//
// etcd listens nowhere: the API server calls its functions. Several planes can instead share an
// outside etcd, and with it their keys. Starting a plane also takes over
// the process's klog output and Kubernetes feature gates, which the libraries keep global.
package controlplane

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"atoll.dev/atoll/internal/keyring"
)

// Config describes a plane. With only DataDir and Listen set, it is a plain Kubernetes API server.
type Config struct {
	// DataDir holds the embedded store and its root key. It is created if it is missing.
	DataDir string
	// Listen is the HOST:PORT to serve on. Port 0 picks a free one.
	Listen string
	// Advertise names further hosts and IP addresses for the serving certificate.
	Advertise []string
	// Etcd, if set, is the store.
	Etcd Etcd
	// Security covers keys, logins and the audit log.
	Security Security
	// NoControllers admits Pods without their ServiceAccount, which only a controller would create.
	NoControllers bool
	// NoFsync makes writes faster. They still outlive the process, but not a crash of the machine.
	NoFsync bool
	// Hooks change what the API server serves and admits.
	Hooks Hooks
}

// Plane is a running API server and its store.
type Plane struct {
	url          string
	keys         *keyring.Keyring
	certificates *certificates
	backend      backend
	// store is nil on an outside etcd.
	store    *store
	tokens   localTokens
	loopback *rest.Config
	// handler is all of the API server but its socket.
	handler    http.Handler
	authorizer authorizer.Authorizer

	stopped chan struct{}
	err     error // set before stopped is closed
}

// startTimeout is generous, since it only turns a hang into an error.
const startTimeout = 3 * time.Minute

// Start returns once the API server is ready. The plane stops when ctx ends.
func Start(ctx context.Context, config Config) (*Plane, error) {
	if err := prepareProcess(); err != nil {
		return nil, err
	}
	p := &Plane{tokens: newLocalTokens(), stopped: make(chan struct{})}
	ready := make(chan struct{})
	go func() {
		defer close(p.stopped)
		p.err = p.run(ctx, config, ready)
	}()
	select {
	case <-ready:
		return p, nil
	case <-p.stopped:
		if p.err == nil {
			return nil, ctx.Err()
		}
		return nil, p.err
	}
}

// run brings up the parts in order, and takes them down in reverse.
func (p *Plane) run(ctx context.Context, config Config, ready chan<- struct{}) error {
	hosts, err := certificateHosts(config.Listen, config.Advertise)
	if err := cmp.Or(err, config.Etcd.Check(), config.Security.check()); err != nil {
		return err
	}
	dir, err := openDataDir(config.DataDir)
	if err != nil {
		return err
	}
	defer dir.close()
	if err := dir.bind(config.Etcd.Outside()); err != nil {
		return err
	}
	listener, err := listen(ctx, config.Listen)
	if err != nil {
		return err
	}
	defer listener.Close() //nolint:errcheck // The API server has usually closed it.
	p.url = localURL(config.Listen, listener.Addr().(*net.TCPAddr))
	if config.Hooks.Locked != nil {
		if err := config.Hooks.Locked(); err != nil {
			return err
		}
	}

	rootKey, err := dir.rootKey(config)
	if err != nil {
		return err
	}
	if p.backend, err = p.openBackend(ctx, config, dir); err != nil {
		return err
	}
	defer p.backend.close()
	if err := Persist(ctx, func() (err error) {
		p.keys, err = keyring.Open(ctx, p.backend.client, rootKey, config.Security.Lifetimes)
		return err
	}); err != nil {
		return err
	}
	defer p.followKeys(ctx)()
	if err := dir.commit(); err != nil {
		return err
	}
	if p.certificates, err = newCertificates(p.keys, hosts); err != nil {
		return fmt.Errorf("issue certificates: %w", err)
	}
	server, err := p.newAPIServer(ctx, config, listener)
	if err != nil {
		return fmt.Errorf("set up the API server: %w", err)
	}
	return p.serve(ctx, server, ready)
}

// serve runs the API server until ctx ends or the store fails.
func (p *Plane) serve(ctx context.Context, run func(context.Context) error, ready chan<- struct{}) error {
	// Kubernetes ends the process if it is stopped during its start-up hooks, so ctx is heard only after them.
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	exited := make(chan error, 1)
	go func() {
		exited <- run(serving)
		stop()
	}()

	err := p.waitUntilReady(serving)
	if err == nil && ctx.Err() == nil {
		close(ready)
		select {
		case <-ctx.Done():
		case <-serving.Done():
		case <-p.backend.failed:
			err = errStoreStopped
		}
	}
	MuteLibraries()
	stop()
	if exitErr := <-exited; exitErr != nil {
		return fmt.Errorf("run the API server: %w", exitErr)
	}
	return err
}

func (p *Plane) waitUntilReady(ctx context.Context) error {
	client, err := discovery.NewDiscoveryClientForConfig(p.loopback)
	if err != nil {
		return err
	}
	var last error
	err = wait.PollUntilContextTimeout(ctx, 25*time.Millisecond, startTimeout, true, func(ctx context.Context) (bool, error) {
		var status int
		if err := client.RESTClient().Get().AbsPath("/readyz").Param("exclude", readyCheck).Do(ctx).StatusCode(&status).Error(); ctx.Err() == nil {
			last = err
		}
		return status == http.StatusOK, nil
	})
	if err != nil {
		return fmt.Errorf("the API server did not become ready: %w", last)
	}
	return nil
}

// Wait returns once the plane has stopped and let go of its data folder. A requested stop gives nil.
func (p *Plane) Wait() error {
	<-p.stopped
	return p.err
}

// URL is where this machine reaches the API server.
func (p *Plane) URL() string { return p.url }

// Authorizer is the API server's.
func (p *Plane) Authorizer() authorizer.Authorizer { return p.authorizer }

// Store is a client of etcd. The API server's keys are under /registry.
func (p *Plane) Store() *clientv3.Client { return p.backend.client }
