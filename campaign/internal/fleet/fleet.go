// Package fleet runs the binary under test: two replicas of a hub on an outside etcd, two members that the
// hub calls and two that pull, each a real API server. Everything is on loopback, in a temporary folder.
package fleet

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"atoll.dev/atoll/campaign/internal/history"
	"atoll.dev/atoll/campaign/internal/member"
	"atoll.dev/atoll/campaign/internal/network"
	"atoll.dev/atoll/campaign/internal/store"
	"atoll.dev/atoll/internal/testbed/child"
)

// Names are those of the members. The last two pull.
var Names = []string{"a", "b", "c", "d"}

const pushed = 2

// A Fleet is all the processes of one campaign.
type Fleet struct {
	Members []*Member
	// Store is replaced by a restore.
	Store *store.Store

	recorder    *history.Recorder
	group       *child.Group
	binary, dir string
	replicas    [2]*Replica
	// config and client are an administrator's, and good for every replica.
	config *rest.Config
	client *http.Client
	// calls is shared by the users' calls, and taken by whoever freezes a replica.
	calls sync.RWMutex
}

// A Member is a cluster and, if it pulls, its agent.
type Member struct {
	*member.Member
	// Agent reaches the hub through Uplink. Both are nil for a member that the hub calls.
	Agent  *Program
	Uplink *network.Link

	server *Program
}

// Start returns once the members that the hub calls have joined, and the agents run. The proxies live until ctx ends.
func Start(ctx context.Context, binary string, recorder *history.Recorder) (_ *Fleet, err error) {
	f := &Fleet{recorder: recorder, binary: binary, Members: make([]*Member, len(Names))}
	if f.group, err = child.NewGroup(); err != nil {
		return nil, err
	}
	f.dir = f.group.Dir
	if err := f.start(ctx); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func (f *Fleet) start(ctx context.Context) error {
	if err := os.WriteFile(f.rootKey(), []byte(rand.Text()+rand.Text()), 0o600); err != nil {
		return err
	}
	var starts, joins errgroup.Group
	starts.Go(f.startHub)
	for i, name := range Names {
		starts.Go(func() (err error) {
			f.Members[i], err = f.startMember(ctx, name, i >= pushed)
			return err
		})
	}
	if err := starts.Wait(); err != nil {
		return err
	}
	for _, m := range f.Members {
		joins.Go(func() error { return f.join(ctx, m) })
	}
	return joins.Wait()
}

func (f *Fleet) rootKey() string { return filepath.Join(f.dir, "root.key") }

func (f *Fleet) startMember(ctx context.Context, name string, pulls bool) (_ *Member, err error) {
	m, writer := &Member{server: f.server("member-"+name, "sandbox", "member", "--bare")}, history.Hub
	if pulls {
		writer = history.Agent
	}
	if err := m.server.Start(); err != nil {
		return nil, err
	}
	m.Member, err = member.Open(ctx, name, m.server.kubeconfig(), writer, f.recorder)
	return m, err
}

func (f *Fleet) join(ctx context.Context, m *Member) error {
	kubeconfig := filepath.Join(f.dir, m.Name+".kubeconfig")
	err := m.WriteKubeconfig(kubeconfig)
	if err != nil {
		return err
	}
	if m.Writer == history.Hub {
		_, err := f.atoll("join", m.Name, "--member-kubeconfig", kubeconfig, "--timeout", "2m")
		return err
	}
	if m.Uplink, err = network.NewLink(f.addresses); err != nil {
		return err
	}
	context.AfterFunc(ctx, m.Uplink.Close)
	token, err := f.atoll("token", m.Name, "--hub", m.Uplink.URL())
	if err != nil {
		return err
	}
	name := "agent-" + m.Name
	m.Agent = &Program{Name: name, fleet: f, args: []string{"agent", "--data-dir", filepath.Join(f.dir, name), "--member-kubeconfig", kubeconfig}}
	return m.Agent.Start("--token", token)
}

// Member returns the one of that name.
func (f *Fleet) Member(name string) *Member {
	for _, m := range f.Members {
		if m.Name == name {
			return m
		}
	}
	return nil
}

func (f *Fleet) programs() []*Program {
	programs := []*Program{f.replicas[0].Program, f.replicas[1].Program}
	for _, m := range f.Members {
		if programs = append(programs, m.server); m.Agent != nil {
			programs = append(programs, m.Agent)
		}
	}
	return programs
}

// Crashed returns an error if any process has ended by itself.
func (f *Fleet) Crashed() (err error) {
	for _, p := range f.programs() {
		err = errors.Join(err, p.Crashed())
	}
	return err
}

// Logs returns all that each program has printed, by its name.
func (f *Fleet) Logs() map[string]string {
	logs := map[string]string{}
	for _, p := range f.programs() {
		logs[p.Name] = p.log()
	}
	return logs
}

// Close ends every process, and removes their data.
func (f *Fleet) Close() error {
	if f.Store != nil {
		f.Store.Close()
	}
	return f.group.Close()
}
