package fleet

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"

	"atoll.dev/atoll/internal/testbed/child"
)

// A Mode is how members join an Atoll hub.
type Mode string

// The modes.
const (
	Push Mode = "push"
	Pull Mode = "pull"
)

// Clusters is where Atoll and Karmada list their members.
var Clusters = schema.GroupVersionResource{Group: "cluster.karmada.io", Version: "v1alpha1", Resource: "clusters"}

// An Atoll is a hub that the benchmark has started.
type Atoll struct {
	Hub
	launcher     *Launcher
	dir, address string

	mu       sync.Mutex
	children []*child.Process // the hub, then its agents
}

// Atoll starts a new hub and joins the members to it.
func (l *Launcher) Atoll(ctx context.Context, mode Mode, members []*Server) (*Atoll, error) {
	dir, err := os.MkdirTemp(l.Group.Dir, "hub-")
	if err != nil {
		return nil, err
	}
	address := child.FreeAddress()
	server, process, err := l.Serve(ctx, "atoll", filepath.Join(dir, "hub"), "serve", "--listen", address)
	if err != nil {
		return nil, err
	}
	a := &Atoll{Hub: Hub{Server: server}, launcher: l, dir: dir, address: address, children: []*child.Process{process}}
	for _, member := range members {
		if err := l.join(ctx, a, mode, member); err != nil {
			a.Stop()
			return nil, err
		}
	}
	if runtime.GOOS == "linux" {
		for _, process := range a.children {
			a.Processes = append(a.Processes, process.PID())
		}
		a.Agents = a.Processes[1:]
	}
	return a, nil
}

func (l *Launcher) join(ctx context.Context, a *Atoll, mode Mode, member *Server) error {
	if mode == Push {
		_, err := l.run(ctx, a.Server, "join", member.Name, "--member-kubeconfig", member.Kubeconfig)
		return err
	}
	token, err := l.run(ctx, a.Server, "token", member.Name)
	if err != nil {
		return err
	}
	agent, err := l.start(filepath.Join(a.dir, "agent-"+member.Name), "agent", "--token", token, "--member-kubeconfig", member.Kubeconfig)
	if err != nil {
		return fmt.Errorf("start the agent of %s: %w", member.Name, err)
	}
	a.children = append(a.children, agent)
	return agent.Await(func() error { return a.CheckReady(context.WithoutCancel(ctx), member.Name) })
}

// CheckReady fails unless the hub s has a Ready cluster of that name.
func (s *Server) CheckReady(ctx context.Context, name string) error {
	raw, err := s.Typed.Discovery().RESTClient().Get().SetHeader("Accept", "application/json").
		AbsPath("apis", Clusters.Group, Clusters.Version, Clusters.Resource, name).DoRaw(ctx)
	if err != nil {
		return err
	}
	var cluster struct {
		Status struct {
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	if err := json.Unmarshal(raw, &cluster); err != nil {
		return err
	}
	if !meta.IsStatusConditionTrue(cluster.Status.Conditions, "Ready") {
		return fmt.Errorf("cluster %s is not Ready", name)
	}
	return nil
}

// Run returns what an atoll command against the hub prints, even beside an error.
func (a *Atoll) Run(ctx context.Context, args ...string) (string, error) {
	return a.launcher.run(ctx, a.Server, args...)
}

// Restart kills the hub and starts it again. It does not wait for it to serve.
func (a *Atoll) Restart() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.children[0].Kill()
	process, err := a.launcher.start(filepath.Join(a.dir, "hub"), "serve", "--listen", a.address)
	if err != nil {
		return err
	}
	if a.children[0] = process; len(a.Processes) > 0 {
		a.Processes[0] = process.PID()
	}
	return nil
}

// Resident is like that of its Processes, and may be called during a Restart.
func (a *Atoll) Resident() (float64, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.Processes.Resident()
}

// Tail returns the last lines of the hub's log.
func (a *Atoll) Tail() string { return a.children[0].Tail() }

// Stop ends the hub and its agents, and removes their data.
func (a *Atoll) Stop() {
	for _, process := range slices.Backward(a.children) {
		process.Kill()
	}
	_ = os.RemoveAll(a.dir) // It goes with the group's folder at the latest.
}
