// Package hub wires the hub together: a control plane whose objects are templates, Karmada's kinds,
// the few upstream controllers that a store needs, and the engine.
//
// Each process is a replica, which serves the API, and leads for a term whenever it is elected.
// A hub on the embedded store is one replica that is elected at once.
package hub

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"

	"atoll.dev/atoll/internal/controlplane"
)

// KubeconfigFile is the administrator's kubeconfig in the data folder. It appears once the hub is ready.
const KubeconfigFile = "admin.kubeconfig"

// Options say where a hub keeps its data and serves.
type Options struct {
	// DataDir, Listen and Advertise are as in controlplane.Config.
	DataDir, Listen string
	Advertise       []string
	// Etcd and Security are as in controlplane.Config too.
	Etcd     controlplane.Etcd
	Security controlplane.Security
	// ReplicaAddress is the HOST:PORT at which other replicas reach this one. The default is Listen.
	ReplicaAddress string
	// KubeFedNamespace, if set, confines KubeFed's kinds to that namespace, as KubeFed's limited scope does.
	KubeFedNamespace string
	// RemovalThreshold is as in engine.Options. The default is DefaultRemovalThreshold.
	RemovalThreshold *int
	// WatchesPerCaller is how many watches and streams one caller may have open. The default is DefaultWatches.
	WatchesPerCaller int
	// Out gets one line when the hub is ready.
	Out io.Writer
}

// Run serves a hub until ctx ends.
func Run(ctx context.Context, options Options) error {
	if err := options.checkReplicaAddress(); err != nil {
		return err
	}
	kubeconfig := filepath.Join(options.DataDir, KubeconfigFile)
	replica := newReplica(options)
	hooks := apiHooks(replica)
	hooks.Locked = func() error { return removeStale(kubeconfig) }

	// The plane outlives ctx, so that its clients in this process can finish first.
	planeCtx, stopPlane := context.WithCancel(context.WithoutCancel(ctx))
	defer stopPlane()
	plane, err := controlplane.Start(planeCtx, controlplane.Config{
		DataDir: options.DataDir, Listen: options.Listen, Advertise: options.Advertise, Etcd: options.Etcd, Security: options.Security, Hooks: hooks,
	})
	if err != nil {
		return err
	}

	clientCtx, stopClients := context.WithCancel(planeCtx)
	defer stopClients()
	defer context.AfterFunc(ctx, func() {
		controlplane.MuteLibraries()
		stopClients()
	})()
	go paceCollector(clientCtx)
	planeErr := make(chan error, 1)
	go func() {
		planeErr <- plane.Wait()
		stopClients()
	}()
	err = replica.run(clientCtx, plane, func() error {
		if err := writeKubeconfig(plane, kubeconfig); err != nil {
			return err
		}
		_, err := fmt.Fprintf(options.Out, "The hub is serving on %s; its kubeconfig is %s\n", plane.URL(), kubeconfig)
		return err
	})
	if clientCtx.Err() != nil {
		err = nil // Being stopped while starting is no failure of the clients.
	}
	stopPlane()
	return errors.Join(err, <-planeErr)
}

// run runs all that works through the API. It calls ready once that has started, and
// returns once it has stopped.
func (r *replica) run(ctx context.Context, plane *controlplane.Plane, ready func() error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var hub *runningHub
	if err := controlplane.Persist(ctx, func() (err error) {
		hub, err = r.newRunningHub(ctx, plane)
		return err
	}); err != nil {
		return err
	}
	defer func() { stop(); hub.tasks.Wait() }()
	if err := r.start(ctx, hub); err != nil {
		return err
	}
	if err := r.campaign(ctx, hub); err != nil {
		return err
	}
	if err := ready(); err != nil {
		return err
	}
	// Starting leaves much garbage, which an idle process would keep for minutes.
	debug.FreeOSMemory()
	return hub.watchStore(ctx)
}

func removeStale(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
