package wide

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"atoll.dev/atoll/bench/internal/fleet"
	"atoll.dev/atoll/bench/internal/meter"
	"atoll.dev/atoll/bench/internal/pace"
	"atoll.dev/atoll/internal/testbed/child"
)

var memberNames = []string{"east", "west"}

// quiet is how long all servers must be idle before a clock starts.
const quiet = 400 * time.Millisecond

// A session is the servers and the folder of one part.
//
// Its first failure ends the context that its script was given, after which no step does
// or notes anything. So a script reads as what a user types, without handling errors.
type session struct {
	name     string
	launcher *fleet.Launcher
	programs map[string]string
	limit    time.Duration
	table    *table

	dir       string
	fail      context.CancelCauseFunc
	processes []*child.Process

	hub        *fleet.Server
	hubProcess *child.Process
	hubAddress string
	members    []*fleet.Server
	// lone is like the members, and has not joined.
	lone *fleet.Server
}

func (s *session) play(ctx context.Context, script func(context.Context, *session)) (err error) {
	if s.dir, err = os.MkdirTemp(s.launcher.Group.Dir, "wide-"); err != nil {
		return err
	}
	ctx, s.fail = context.WithCancelCause(ctx)
	defer s.fail(nil)
	script(ctx, s)
	for _, p := range s.processes {
		p.Kill()
	}
	if ctx.Err() != nil && s.hubProcess != nil {
		log.Printf("the hub's log ends:\n%s", s.hubProcess.Tail())
	}
	s.must("clean up", os.RemoveAll(s.dir))
	return context.Cause(ctx)
}

func (s *session) must(step string, err error) {
	if err != nil {
		s.fail(fmt.Errorf("%s: %w", step, err))
	}
}

// save writes a file to the folder in which commands run.
func (s *session) save(name, text string) {
	path := filepath.Join(s.dir, name)
	s.must("make a folder", os.MkdirAll(filepath.Dir(path), 0o700))
	s.must("write a file", os.WriteFile(path, []byte(text), 0o600))
}

// serve starts an API server whose data is in the folder of its name.
func (s *session) serve(ctx context.Context, name string, args ...string) (*fleet.Server, *child.Process) {
	server, process, err := s.launcher.Serve(ctx, name, filepath.Join(s.dir, name), args...)
	if s.must("serve", err); err == nil {
		s.processes = append(s.processes, process)
	}
	return server, process
}

// startClusters starts the members and the lone cluster, all with controllers and simulated nodes.
func (s *session) startClusters(ctx context.Context) {
	for _, name := range memberNames {
		member, _ := s.serve(ctx, name, "sandbox", "member", "--name", name)
		s.members = append(s.members, member)
	}
	s.lone, _ = s.serve(ctx, "lone", "sandbox", "member", "--name", "lone")
	s.hubAddress = child.FreeAddress()
}

func (s *session) startHub(ctx context.Context, folder string) {
	if hub, process := s.serve(ctx, folder, "serve", "--listen", s.hubAddress); hub != nil {
		s.hub, s.hubProcess = hub, process
	}
}

// startFleet reports whether there is now a hub with its members.
func (s *session) startFleet(ctx context.Context) bool {
	s.startClusters(ctx)
	s.startHub(ctx, "hub")
	for _, name := range memberNames {
		s.run(ctx, s.hub, join(name))
	}
	return ctx.Err() == nil
}

func join(name string) command {
	return command{line: "atoll join " + name, more: "--member-kubeconfig " + name + "/admin.kubeconfig", prints: "is Ready"}
}

// calm waits until the servers have finished with whatever came before.
func (s *session) calm(ctx context.Context) {
	m := meter.Meter{Quiet: quiet, Revision: func(context.Context) (int64, error) { return 0, nil }}
	for _, p := range s.processes {
		if p.Running() {
			m.Processes = append(m.Processes, p.PID())
		}
	}
	s.must("wait for calm", m.Calm(ctx))
}

// A check fails for as long as a result is not there.
type check func(context.Context) error

func (s *session) until(ctx context.Context, step string, c check) {
	if ctx.Err() == nil {
		s.must(step, pace.Within(ctx, s.limit, func(ctx context.Context) error { return pace.Retry(ctx, 20*time.Millisecond, c) }))
	}
}

func (s *session) note(ctx context.Context, title string, c column, took time.Duration) {
	if ctx.Err() == nil {
		s.table.note(s.name+": "+title, c, took)
	}
}

// timed notes how long a step takes on calm servers.
func (s *session) timed(ctx context.Context, title string, c column, step func()) {
	if s.calm(ctx); ctx.Err() == nil {
		began := time.Now()
		step()
		s.note(ctx, title, c, time.Since(began))
	}
}
