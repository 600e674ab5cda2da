package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"

	"atoll.dev/atoll/internal/join"
)

// A Server is the hub or a member of a demo.
type Server struct {
	Name string
	// Labels are those of a member's Cluster.
	Labels labels.Set
	// Kubeconfig is the absolute path of an administrator's kubeconfig.
	Kubeconfig string

	child
}

// PID returns the id of the server's process.
func (s *Server) PID() int { return s.cmd.Process.Pid }

// A Demo is a hub and three members, with a sample placed on them all.
type Demo struct {
	Hub     *Server
	Members []*Server
	// Config is an administrator's, for the hub.
	Config *rest.Config
	// Change is the absolute path of a manifest that would take DuplicatedSample off the last member.
	Change string
}

// RunDemo starts a demo, calls ready once its sample is available, and runs until ctx ends or a server dies.
// The context of ready ends then too. It returns when every process has gone.
// Kubeconfigs and logs are left in dir, unless that is "".
func RunDemo(ctx context.Context, dir string, ready func(context.Context, *Demo) error) error {
	temp, err := os.MkdirTemp("", "atoll-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp)
	if dir, err = filepath.Abs(cmp.Or(dir, temp)); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("cannot make the demo's folder (%w); choose another with --dir", err)
	}

	demo := newDemo(dir, temp)
	group, running := errgroup.WithContext(ctx)
	group.Go(func() error {
		if err := demo.start(running, group); err != nil {
			return err
		}
		if err := demo.populate(running); err != nil {
			return err
		}
		return ready(running, demo)
	})
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}

func newDemo(dir, dataDir string) *Demo {
	server := func(name string, set labels.Set) *Server {
		path := filepath.Join(dir, name)
		return &Server{name, set, path + ".kubeconfig", child{name: name, dataDir: filepath.Join(dataDir, name), logFile: path + ".log"}}
	}
	return &Demo{Hub: server("hub", nil), Change: filepath.Join(dir, "prod-only.yaml"), Members: []*Server{
		server("europe", labels.Set{"env": "prod", "region": "eu"}),
		server("america", labels.Set{"env": "prod", "region": "us"}),
		server("lab", labels.Set{"env": "staging", "region": "eu"}),
	}}
}

// start starts every process. The end of any one fails the group, which ends the others.
func (d *Demo) start(ctx context.Context, group *errgroup.Group) error {
	for _, s := range append([]*Server{d.Hub}, d.Members...) {
		args := []string{"member", "--name", s.Name}
		if s == d.Hub {
			args = []string{"hub"}
		}
		if err := s.start(ctx, args...); err != nil {
			return fmt.Errorf("start %s: %w", s.Name, err)
		}
		group.Go(s.wait)
	}
	return nil
}

// populate joins each member as soon as it is up, and then places the sample.
func (d *Demo) populate(ctx context.Context) error {
	config, err := d.Hub.awaitKubeconfig(ctx, d.Hub.Kubeconfig)
	if err != nil {
		return err
	}
	config.QPS, d.Config = -1, config
	if err := os.WriteFile(d.Change, sampleChange, 0o600); err != nil {
		return err
	}
	joins, joining := errgroup.WithContext(ctx)
	for _, member := range d.Members {
		joins.Go(func() error {
			if err := member.join(joining, config); err != nil {
				return fmt.Errorf("join %s: %w", member.Name, err)
			}
			return nil
		})
	}
	if err := joins.Wait(); err != nil {
		return err
	}
	return placeSample(ctx, config, int32(len(d.Members)))
}

func (s *Server) join(ctx context.Context, hubConfig *rest.Config) error {
	config, err := s.awaitKubeconfig(ctx, s.Kubeconfig)
	if err != nil {
		return err
	}
	hub, err := join.NewHub(hubConfig)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if _, err := hub.Join(ctx, join.Request{Name: s.Name, Member: config, Labels: s.Labels}); err != nil {
		return err
	}
	_, err = hub.AwaitReady(ctx, s.Name)
	return err
}
