package fleet

import (
	"fmt"
	"os"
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
	// dir is the data folder of an API server, and "" for an agent.
	dir string
	up  atomic.Bool

	mu   sync.Mutex
	runs []*child.Process
}

func (f *Fleet) server(name string, args ...string) *Program {
	return &Program{Name: name, fleet: f, args: args, dir: filepath.Join(f.dir, name)}
}

func (p *Program) kubeconfig() string { return child.Kubeconfig(p.dir) }

// Start returns once the program is ready. The flags are for this run alone.
func (p *Program) Start(flags ...string) (err error) {
	group := p.fleet.group
	cmd := group.Command(p.fleet.binary, os.DevNull, slices.Concat(p.args, flags)...)
	var process *child.Process
	if p.dir == "" {
		process, err = group.Start(cmd)
	} else {
		process, err = group.Serve(cmd, p.dir)
	}
	if process != nil {
		p.mu.Lock()
		p.runs = append(p.runs, process)
		p.mu.Unlock()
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

// run runs a command to its end, and returns its output.
func (f *Fleet) run(kubeconfig string, args ...string) (string, error) {
	output, err := f.group.Run(f.group.Command(f.binary, kubeconfig, args...))
	return strings.TrimSpace(output), err
}
