// Package wide times what users type, as whole processes: each command of atoll, and stock kubectl and helm.
package wide

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"atoll.dev/atoll/bench/internal/fleet"
	"atoll.dev/atoll/bench/internal/report"
	"atoll.dev/atoll/internal/testbed/child"
)

// Options are the flags.
type Options struct {
	charts, manifests []string
	apps              int
	only              string
	limit             time.Duration
}

// AddFlags registers the options.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.StringArrayVar(&o.charts, "chart", nil, "a Helm chart with its dependencies, as `DIR[,KEY=VALUE...]`; may be repeated")
	flags.StringArrayVar(&o.manifests, "manifests", nil, "a YAML file or a folder of them at this `path`; may be repeated")
	flags.IntVar(&o.apps, "apps", 100, "how many applications the large generated inputs have")
	flags.StringVar(&o.only, "only", "*", "run only the parts whose names match this `pattern`")
	flags.DurationVar(&o.limit, "limit", 2*time.Minute, "the time after which a command or a wait has failed")
}

// A part is a script that gets servers of its own. Its name starts the titles of its rows.
type part struct {
	name   string
	script func(context.Context, *session)
}

func (o *Options) parts() []part {
	parts := []part{{"no hub", withoutHub}, {"small fleet", operate(1)}, {"large fleet", operate(o.apps)}}
	for _, path := range o.manifests {
		parts = append(parts, part{inputName(path), applyBundle(givenBundle(path))})
	}
	for _, flag := range o.charts {
		parts = append(parts, part{inputName(flag), installChart(givenChart(flag))})
	}
	if len(o.manifests)+len(o.charts) == 0 {
		parts = append(parts,
			part{"small bundle", applyBundle(generatedBundle(1))}, part{"large bundle", applyBundle(generatedBundle(o.apps))},
			part{"small chart", installChart(generatedChart(1))}, part{"large chart", installChart(generatedChart(o.apps))})
	}
	return slices.DeleteFunc(parts, func(p part) bool {
		matches, _ := filepath.Match(o.only, p.name) // A bad pattern matches nothing, which Measure refuses.
		return !matches
	})
}

// Measure goes on after a part that fails, and returns what was measured even beside an error.
func Measure(ctx context.Context, o Options, program string) (*report.Report, error) {
	parts := o.parts()
	switch {
	case o.apps < 1 || o.apps > mostApps || o.limit <= 0:
		return nil, fmt.Errorf("--limit must be above zero, and --apps from 1 to %d", mostApps)
	case len(parts) == 0:
		return nil, fmt.Errorf("--only %q matches no part", o.only)
	}
	group, err := child.NewGroup()
	if err != nil {
		return nil, err
	}
	defer group.Close() //nolint:errcheck // At worst a temporary folder stays.
	launcher := &fleet.Launcher{Group: group, Program: program}
	if err := launcher.Build(ctx); err != nil {
		return nil, err
	}
	programs, err := locate(map[string]string{"atoll": launcher.Program, "kubectl": "kubectl", "helm": "helm"})
	if err != nil {
		return nil, err
	}

	results := &table{caption: fmt.Sprintf("Members: %d. Cores: %d.", len(memberNames), runtime.NumCPU())}
	var failures []error
	for _, p := range parts {
		s := &session{name: p.name, launcher: launcher, programs: programs, limit: o.limit, table: results}
		if err := s.play(ctx, p.script); err != nil {
			log.Printf("%s failed: %v", p.name, err)
			failures = append(failures, fmt.Errorf("%s: %w", p.name, err))
		}
		if ctx.Err() != nil {
			break
		}
	}
	return results.report(), errors.Join(failures...)
}

// locate makes the paths absolute, since commands run in a folder of their own.
func locate(programs map[string]string) (map[string]string, error) {
	for name, path := range programs {
		path, err := exec.LookPath(path)
		if err == nil {
			programs[name], err = filepath.Abs(path)
		}
		if err != nil {
			return nil, fmt.Errorf("find %s: %w", name, err)
		}
	}
	return programs, nil
}
