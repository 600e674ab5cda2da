package fleet

import (
	"context"
	"errors"
	"fmt"
	"log"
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
		if members[i], _, err = l.Serve(ctx, name, filepath.Join(l.Group.Dir, name), "sandbox", "member", "--bare"); err != nil {
			return nil, err
		}
	}
	return members, nil
}

// Serve starts an API server, and connects to it once it is ready. The server
// outlives ctx, because an interrupted round still cleans up through it.
func (l *Launcher) Serve(ctx context.Context, name, dir string, args ...string) (*Server, *child.Process, error) {
	if err := errors.Join(l.Build(ctx), ctx.Err()); err != nil {
		return nil, nil, err
	}
	process, err := l.Group.Serve(exec.Command(l.Program, args...), dir)
	if err != nil {
		return nil, nil, fmt.Errorf("start %s: %w", name, err)
	}
	server, err := connect(name, child.Kubeconfig(dir))
	return server, process, err
}

// start runs the program on a data folder, and does not wait for it.
func (l *Launcher) start(dir string, args ...string) (*child.Process, error) {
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

// Build makes sure that there is a Program.
func (l *Launcher) Build(ctx context.Context) (err error) {
	if l.Program == "" {
		log.Print("building atoll")
		l.Program, err = child.BuildAtoll(ctx, l.Group.Dir)
	}
	return err
}
