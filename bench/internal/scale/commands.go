package scale

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"atoll.dev/atoll/bench/internal/report"
)

const (
	commandRuns = 5
	// mostPlanned is how many workloads the plan changes, unless they are padded.
	mostPlanned = 1000
)

// commands times the command line, from the start of the process to its end.
func (t *trial) commands(ctx context.Context) error {
	_, _, plural := t.kindOf(0)
	var changes []string
	for i := range min(t.Workloads, mostPlanned/(1+t.Padding>>12)) {
		changes = append(changes, t.workload(i, 1).body)
	}
	file := filepath.Join(t.group.Dir, "changes.json")
	if err := os.WriteFile(file, []byte(strings.Join(changes, "\n")), 0o600); err != nil {
		return err
	}
	last := clusterName(t.Clusters - 1)
	return errors.Join(
		t.command(ctx, statusTime, time.Millisecond, 0, last, "status"),
		t.command(ctx, whyTime, time.Millisecond, 0, policyName(0), "why", "-n", namespace, plural+"/"+workloadName(0)),
		t.command(ctx, planTime, time.Second, 1, "app:1.1", "plan", "-f", file),
	)
}

// command notes the median time of runs that end with an exit code and print a text.
func (t *trial) command(ctx context.Context, title string, unit time.Duration, code int, text string, args ...string) error {
	var times []time.Duration
	for range commandRuns {
		began := time.Now()
		out, err := t.hub.Run(ctx, args...)
		times = append(times, time.Since(began))
		if exit, exited := errors.AsType[*exec.ExitError](err); exited && exit.ExitCode() == code {
			err = nil
		}
		if err == nil && !strings.Contains(out, text) {
			err = fmt.Errorf("atoll %s does not mention %s", args[0], text)
		}
		if err != nil {
			return err
		}
	}
	t.note(title, float64(report.Median(times))/float64(unit))
	return nil
}
