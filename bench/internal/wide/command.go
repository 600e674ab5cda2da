package wide

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"atoll.dev/atoll/bench/internal/fleet"
	"atoll.dev/atoll/bench/internal/meter"
	"atoll.dev/atoll/bench/internal/pace"
	"atoll.dev/atoll/bench/internal/report"
	"atoll.dev/atoll/internal/testbed/child"
)

// A command is what a user types, and what must come of it.
type command struct {
	// line is the program and its arguments, none of which has a space. It is also the title, unless there is one.
	line, title string
	// more is the arguments that would only clutter the title.
	more string
	// prints is a text that the output must have, at least once or exactly so many times.
	prints string
	times  int
	exit   int
}

func (c command) name() string { return cmp.Or(c.title, c.line) }

func (c command) judge(out string, err error) error {
	if exit, exited := errors.AsType[*exec.ExitError](err); exited && exit.ExitCode() == c.exit {
		err = nil
	} else if err == nil && c.exit != 0 {
		err = fmt.Errorf("exit status 0, not %d", c.exit)
	}
	if n := strings.Count(out, c.prints); err == nil && (n == 0 || c.times > 0 && n != c.times) {
		return fmt.Errorf("printed %q %d times, not %d", c.prints, n, max(c.times, 1))
	}
	return err
}

// prepare keeps a command from the developer's own settings and clusters. The server may be nil.
func (s *session) prepare(ctx context.Context, server *fleet.Server, c command) *exec.Cmd {
	args := strings.Fields(c.line + " " + c.more)
	cmd := exec.CommandContext(ctx, s.programs[args[0]], args[1:]...)
	kubeconfig := os.DevNull
	if server != nil {
		kubeconfig = server.Kubeconfig
	}
	cmd.Dir, cmd.Env = s.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir, "TMPDIR=" + s.dir, "KUBECONFIG=" + kubeconfig}
	return cmd
}

// try runs a command to its end, and returns what it prints.
func (s *session) try(ctx context.Context, server *fleet.Server, c command) (string, error) {
	var out, complaint bytes.Buffer
	err := pace.Within(ctx, s.limit, func(ctx context.Context) error {
		cmd := s.prepare(ctx, server, c)
		cmd.Stdout, cmd.Stderr = &out, &complaint
		err := cmd.Run()
		return c.judge(out.String(), err)
	})
	if err != nil {
		err = fmt.Errorf("%w\n%.2000s%.2000s", err, &complaint, &out)
	}
	return out.String(), err
}

func (s *session) run(ctx context.Context, server *fleet.Server, c command) string {
	out, err := s.try(ctx, server, c)
	s.must(c.name(), err)
	return out
}

// await repeats a command against the hub until it prints what it must.
func (s *session) await(ctx context.Context, c command) {
	s.until(ctx, c.name(), func(ctx context.Context) error {
		_, err := s.try(ctx, s.hub, c)
		return err
	})
}

// start leaves a command running until it is stopped or the session ends. After a failure it returns nil.
func (s *session) start(ctx context.Context, server *fleet.Server, c command) *child.Process {
	p, err := s.launcher.Group.Start(s.prepare(ctx, server, c))
	if s.must(c.name(), err); err == nil {
		s.processes = append(s.processes, p)
	}
	return p
}

func (s *session) stop(ctx context.Context, title string, p *child.Process) {
	s.timed(ctx, title, returned, func() { s.must(title, p.Stop()) })
}

// printed checks that a running command has printed a text.
func printed(p *child.Process, text string) check {
	return func(context.Context) error {
		if !strings.Contains(p.Log(), text) {
			return fmt.Errorf("has not printed %q:\n%s", text, p.Tail())
		}
		return nil
	}
}

func (s *session) columnOf(server *fleet.Server) column {
	if server == s.hub {
		return returned
	}
	return baseline
}

// read notes the median time of commands that change nothing.
func (s *session) read(ctx context.Context, server *fleet.Server, commands ...command) {
	s.calm(ctx)
	for _, c := range commands {
		times := make([]time.Duration, 3)
		for i := range times {
			began := time.Now()
			s.run(ctx, server, c)
			times[i] = time.Since(began)
		}
		s.note(ctx, c.name(), s.columnOf(server), report.Median(times))
	}
}

// once notes the time of each of some commands that cannot be repeated.
func (s *session) once(ctx context.Context, server *fleet.Server, commands ...command) {
	for _, c := range commands {
		s.timed(ctx, c.name(), s.columnOf(server), func() { s.run(ctx, server, c) })
	}
}

// write notes when a command against the hub returns, when the members hold its result, and what it costs the hub.
func (s *session) write(ctx context.Context, c command, result check) {
	var before time.Duration
	s.timed(ctx, c.name(), held, func() {
		before = s.spent()
		began := time.Now()
		s.run(ctx, s.hub, c)
		s.note(ctx, c.name(), returned, time.Since(began))
		s.until(ctx, c.name(), result)
	})
	if s.calm(ctx); ctx.Err() == nil {
		s.note(ctx, c.name(), hubCPU, s.spent()-before)
	}
}

func (s *session) spent() time.Duration {
	seconds, err := meter.Processes{s.hubProcess.PID()}.CPU()
	s.must("read the hub's CPU time", err)
	return time.Duration(seconds * float64(time.Second))
}
