package child

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// BuildAtoll compiles the atoll of the working folder's module into dir, and returns its path. The flags are go build's.
func BuildAtoll(ctx context.Context, dir string, flags ...string) (string, error) {
	path := filepath.Join(dir, "atoll")
	args := slices.Concat([]string{"build", "-ldflags=-s -w", "-o", path}, flags, []string{"atoll.dev/atoll/cmd/atoll"})
	if out, err := exec.CommandContext(ctx, "go", args...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("build atoll, which takes a checkout of it: %w\n%s", err, out)
	}
	return path, nil
}

// Command returns a command that cannot reach the developer's own clusters, and leaves no file outside the group's folder.
func (g *Group) Command(program, kubeconfig string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig, "TMPDIR="+g.Dir, "KUBECACHEDIR="+g.Dir)
	return cmd
}

// Run runs cmd to its end, and returns its standard output. If it
// fails, the error wraps an *exec.ExitError and ends with its standard error.
func (g *Group) Run(cmd *exec.Cmd) (string, error) {
	var out strings.Builder
	cmd.Stdout = &out
	p, err := g.Start(cmd)
	if err != nil {
		return "", err
	}
	if err := p.Wait(); err != nil {
		return out.String(), fmt.Errorf("%s %s: %w: %s", filepath.Base(cmd.Path), cmd.Args[1], err, p.Log())
	}
	return out.String(), nil
}

// Kubeconfig is the file that a hub or a sandbox member writes to its data folder once it is ready.
func Kubeconfig(dir string) string { return filepath.Join(dir, "admin.kubeconfig") }

// Serve starts a hub or a sandbox member on a data folder, and waits until it is ready.
// A process that has started is returned even beside an error.
func (g *Group) Serve(cmd *exec.Cmd, dir string) (*Process, error) {
	if err := os.RemoveAll(Kubeconfig(dir)); err != nil {
		return nil, err
	}
	cmd.Args = append(cmd.Args, "--data-dir", dir)
	p, err := g.Start(cmd)
	if err != nil {
		return nil, err
	}
	return p, p.Await(func() error {
		_, err := os.Stat(Kubeconfig(dir))
		return err
	})
}
