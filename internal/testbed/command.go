package testbed

import (
	"os"
	"os/exec"
	"testing"

	"atoll.dev/atoll/internal/testbed/child"
)

// Start runs atoll in the background until the test ends, and shows its log if the test fails.
func Start(t testing.TB, args ...string) *child.Process {
	t.Helper()
	return StartWith(t, nil, args...)
}

// StartWith is like Start, and adds to the process's environment.
func StartWith(t testing.TB, env []string, args ...string) *child.Process {
	t.Helper()
	admit(t, privateSlots)
	cmd, err := atoll(os.DevNull, args...)
	must(t, err)
	cmd.Env = append(cmd.Env, env...)
	p, err := group.Start(cmd)
	must(t, err)
	t.Cleanup(p.Kill)
	showLog(t, "atoll "+args[0], p)
	return p
}

// TryAtoll runs atoll to its end with no default kubeconfig. It returns what [TryRun] does.
func TryAtoll(args ...string) (string, error) {
	return tryAtoll(os.DevNull, args...)
}

// TryRun runs cmd to its end, as [child.Group.Run] does.
func TryRun(cmd *exec.Cmd) (string, error) { return group.Run(cmd) }

func tryAtoll(kubeconfig string, args ...string) (string, error) {
	cmd, err := atoll(kubeconfig, args...)
	if err != nil {
		return "", err
	}
	return TryRun(cmd)
}

// atoll returns a command that cannot reach the developer's own clusters.
func atoll(kubeconfig string, args ...string) (*exec.Cmd, error) {
	path, err := binary()
	if err != nil {
		return nil, err
	}
	return group.Command(path, kubeconfig, args...), nil
}

func showLog(t testing.TB, name string, p *child.Process) {
	t.Cleanup(func() {
		if tail := p.Tail(); t.Failed() && tail != "" {
			t.Logf("the log of %s ends:\n%s", name, tail)
		}
	})
}
