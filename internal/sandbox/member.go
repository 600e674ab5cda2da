// Package sandbox makes Kubernetes clusters that need nothing but this binary.
//
// A sandbox member is the real kube-apiserver, workload controllers and scheduler. Only what would
// touch a machine is simulated: nodes, the containers of Pods, and volumes. Kubernetes keeps much
// in globals, so each member has a process of its own, which ends when its parent does.
package sandbox

import (
	"context"
	"fmt"
	"net/netip"
	"path/filepath"
	"strings"

	"k8s.io/kubernetes/cmd/kube-apiserver/app/options"

	"atoll.dev/atoll/internal/controlplane"
)

// kubeconfigFile appears in a data folder when its server is ready.
const kubeconfigFile = "admin.kubeconfig"

// A Member describes a sandbox cluster.
type Member struct {
	// Name is the context of its kubeconfig, and the prefix of its nodes.
	Name string
	// DataDir is a new or empty folder.
	DataDir string
	// Bare leaves out all but the API server.
	Bare bool
}

// Run serves the member on a free loopback port until ctx ends.
// It writes admin.kubeconfig to the data folder once the member is ready.
func (m Member) Run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	kubelet := newEndpoint()
	plane, err := controlplane.Start(ctx, controlplane.Config{
		DataDir:       m.DataDir,
		Listen:        "127.0.0.1:0",
		NoControllers: m.Bare,
		NoFsync:       true,
		Hooks: controlplane.Hooks{Options: func(o *options.ServerRunOptions) {
			if !m.Bare {
				o.KubeletConfig.Lookup = kubelet.lookup
			}
		}},
	})
	if err != nil {
		return err
	}
	if !m.Bare {
		if err := m.animate(ctx, plane, kubelet); err != nil {
			return err
		}
	}
	if err := plane.WriteKubeconfig(filepath.Join(m.DataDir, kubeconfigFile), m.Name); err != nil {
		return err
	}
	return plane.Wait()
}

// animate starts all that turns an API server into a cluster.
func (m Member) animate(ctx context.Context, plane *controlplane.Plane, kubelet endpoint) error {
	address, err := netip.ParseAddrPort(strings.TrimPrefix(plane.URL(), "https://"))
	if err != nil {
		return err
	}
	manager := newManager(asComponent(plane, "kube-controller-manager"))
	if err := manager.addControllers(ctx, plane.Keys()); err != nil {
		return fmt.Errorf("set up the controllers: %w", err)
	}
	if err := manager.addNodes(ctx, m.Name, address.Port(), asComponent(plane, "kubelet"), kubelet); err != nil {
		return fmt.Errorf("set up the nodes: %w", err)
	}
	if err := manager.addStorage(ctx); err != nil {
		return fmt.Errorf("set up storage: %w", err)
	}
	if err := manager.addScheduler(ctx, asComponent(plane, "kube-scheduler")); err != nil {
		return fmt.Errorf("set up the scheduler: %w", err)
	}
	manager.start(ctx)
	return nil
}
