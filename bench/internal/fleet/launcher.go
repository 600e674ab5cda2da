package fleet

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"atoll.dev/atoll/internal/testbed/child"
)

// A Launcher runs the atoll program, for whatever the flags did not supply.
type Launcher struct {
	Group *child.Group
	// Program is built when first needed, if it is "".
	Program string
}

// Members starts n API servers that run no controllers.
func (l *Launcher) Members(ctx context.Context, n int) ([]*Server, error) {
	members := make([]*Server, n)
	for i := range members {
		name := "member" + strconv.Itoa(i+1)
		log.Printf("starting %s", name)
		var err error
		if members[i], _, err = l.serve(ctx, name, filepath.Join(l.Group.Dir, name), "sandbox", "member", "--bare"); err != nil {
			return nil, err
		}
	}
	return members, nil
}

// serve starts an API server, and connects to it once it has written its kubeconfig.
func (l *Launcher) serve(ctx context.Context, name, dir string, args ...string) (*Server, *child.Process, error) {
	process, err := l.start(ctx, dir, args...)
	if err != nil {
		return nil, nil, fmt.Errorf("start %s: %w", name, err)
	}
	kubeconfig := filepath.Join(dir, "admin.kubeconfig")
	err = process.Await(func() error {
		_, err := os.Stat(kubeconfig)
		return err
	})
	var server *Server
	if err == nil {
		server, err = connect(name, kubeconfig)
	}
	if err != nil {
		process.Kill()
	}
	return server, process, err
}

// start runs a process that outlives ctx, because an interrupted round still cleans up through it.
func (l *Launcher) start(ctx context.Context, dir string, args ...string) (*child.Process, error) {
	if err := errors.Join(l.build(ctx), ctx.Err()); err != nil {
		return nil, err
	}
	return l.Group.Start(exec.Command(l.Program, append(args, "--data-dir", dir)...))
}

// run returns what a command against a hub prints.
func (l *Launcher) run(ctx context.Context, hub *Server, args ...string) (string, error) {
	var complaint strings.Builder
	cmd := exec.CommandContext(ctx, l.Program, append(args, "--kubeconfig", hub.Kubeconfig)...)
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("atoll %s: %w\n%s", strings.Join(args, " "), err, &complaint)
	}
	return strings.TrimSpace(string(out)), err
}

func (l *Launcher) build(ctx context.Context) error {
	if l.Program != "" {
		return nil
	}
	log.Print("building atoll")
	program := filepath.Join(l.Group.Dir, "atoll")
	build := exec.CommandContext(ctx, "go", "build", "-ldflags=-s -w", "-o", program, "atoll.dev/atoll/cmd/atoll")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("build atoll (run inside its repository, or give --atoll): %w\n%s", err, out)
	}
	l.Program = program
	return nil
}
