package testbed

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

// Replicas are the processes of one hub on an outside etcd. Each can be used, killed and restarted as any Hub.
type Replicas struct {
	All  []*Hub
	Etcd *Etcd
	// Flags are those that all were started with.
	Flags []string

	t testing.TB
}

// NewReplicas starts n replicas at once, and creates the test's namespace. The flags are added to those of atoll serve.
func NewReplicas(t testing.TB, etcd *Etcd, n int, flags ...string) *Replicas {
	t.Helper()
	rootKey := filepath.Join(t.TempDir(), "root.key")
	must(t, os.WriteFile(rootKey, []byte(rand.Text()+rand.Text()), 0o600))
	r := &Replicas{Etcd: etcd, Flags: slices.Concat(etcd.Flags(), []string{"--root-key-file", rootKey}, flags), t: t}
	servers := make([]*server, n)
	var g errgroup.Group
	for i := range servers {
		g.Go(func() (err error) {
			servers[i], err = startHub(newDir("replica"), r.Flags...)
			return err
		})
	}
	must(t, g.Wait())
	for _, s := range servers {
		h := ownHub(t, s)
		h.name = "replica " + h.Address
		r.All = append(r.All, h)
	}
	return r
}

// TryLeader returns the replica that holds the lease now. One that is dead or frozen does until that expires.
func (r *Replicas) TryLeader() (*Hub, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	answer, err := r.Etcd.Client.Get(ctx, "/atoll/leader")
	if err != nil {
		return nil, fmt.Errorf("read who leads: %w", err)
	}
	for _, h := range r.All {
		if len(answer.Kvs) > 0 && strings.HasSuffix(string(answer.Kvs[0].Value), " "+h.Address) {
			return h, nil
		}
	}
	return nil, errors.New("no replica leads")
}

// Leader waits for there to be one, and returns it and the others.
func (r *Replicas) Leader() (leader *Hub, others []*Hub) {
	r.t.Helper()
	Eventually(r.t, func() (err error) {
		leader, err = r.TryLeader()
		return err
	})
	return leader, slices.DeleteFunc(slices.Clone(r.All), func(h *Hub) bool { return h == leader })
}

// JoinByAgent starts an agent that dials the given replicas in turn, the first one first, and not through the member's link.
func (r *Replicas) JoinByAgent(name string, m *Member, through ...*Hub) {
	r.t.Helper()
	addresses := "https://" + through[0].Address
	for _, h := range through[1:] {
		addresses += ",https://" + h.Address
	}
	agent, err := startAgent(through[0].server, name, m.Link, addresses)
	m.name, m.Agent = name, agent.lend(r.t)
	must(r.t, err)
}
