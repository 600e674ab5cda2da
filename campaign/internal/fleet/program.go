package fleet

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"atoll.dev/atoll/internal/testbed/child"
)

// A Program is a process of the binary that can be killed and started again.
type Program struct {
	Name string

	fleet *Fleet
	args  []string
	// ready is a file that the program writes once it serves, if it does.
	ready string
	up    atomic.Bool

	mu   sync.Mutex
	runs []*child.Process
}

func (f *Fleet) server(name string, args ...string) *Program {
	dir := filepath.Join(f.dir, name)
	return &Program{Name: name, fleet: f, args: append(args, "--data-dir", dir), ready: filepath.Join(dir, "admin.kubeconfig")}
}

// Start returns once the program is ready. The flags are for this run alone.
func (p *Program) Start(flags ...string) error {
	if err := os.RemoveAll(p.ready); err != nil {
		return err
	}
	process, err := p.fleet.group.Start(p.fleet.command(os.DevNull, slices.Concat(p.args, flags)))
	if err != nil {
		return err
	}
	p.mu.Lock()
	p.runs = append(p.runs, process)
	p.mu.Unlock()
	if p.ready != "" {
		err = process.Await(func() error {
			_, err := os.Stat(p.ready)
			return err
		})
	}
	p.up.Store(err == nil)
	return err
}

func (p *Program) process() *child.Process {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.runs[len(p.runs)-1]
}

// Kill ends the program as kill -9 does.
func (p *Program) Kill() {
	p.up.Store(false)
	p.process().Kill()
}

// Stop sends SIGTERM, and expects a clean exit.
func (p *Program) Stop() error {
	p.up.Store(false)
	if err := p.process().Stop(); err != nil {
		return fmt.Errorf("%s did not stop cleanly: %w\n%s", p.Name, err, p.process().Tail())
	}
	return nil
}

// Crashed returns an error if the program has ended by itself.
func (p *Program) Crashed() error {
	if process := p.process(); !process.Running() && p.up.Load() && process == p.process() {
		return fmt.Errorf("%s ended by itself:\n%s", p.Name, process.Tail())
	}
	return nil
}

func (p *Program) log() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	var log strings.Builder
	for i, run := range p.runs {
		fmt.Fprintf(&log, "--- run %d\n%s", i+1, run.Log())
	}
	return log.String()
}

// command cannot reach the developer's own clusters.
func (f *Fleet) command(kubeconfig string, args []string) *exec.Cmd {
	cmd := exec.Command(f.binary, args...) //nolint:gosec // It is the binary under test.
	cmd.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig, "TMPDIR="+f.dir, "KUBECACHEDIR="+f.dir)
	return cmd
}

// run runs a command to its end, and returns its output.
func (f *Fleet) run(kubeconfig string, args ...string) (string, error) {
	var output strings.Builder
	cmd := f.command(kubeconfig, args)
	cmd.Stdout = &output
	process, err := f.group.Start(cmd)
	if err != nil {
		return "", err
	}
	if err := process.Wait(); err != nil {
		return "", fmt.Errorf("atoll %s: %w: %s", args[0], err, process.Tail())
	}
	return strings.TrimSpace(output.String()), nil
}
