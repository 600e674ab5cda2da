package e2e

import (
	"strings"
	"testing"

	"atoll.dev/atoll/internal/testbed"
)

func TestCompletionOffersTheHubsNames(t *testing.T) {
	t.Parallel()
	f := testbed.Shared(t)
	f.Hub.Apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: reader}}`,
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: "r$(reboot)"}}`)
	for line, want := range map[string]string{
		"cordon ":          "a b c",
		"why statefuls":    "statefulset/",
		"status role/r":    "role/reader",
		"why role r":       "reader",
		"status --output ": "json yaml",
	} {
		words := strings.Split(line, " ")
		args := append([]string{"__complete", words[0], "--kubeconfig", f.Hub.Kubeconfig}, words[1:]...)
		out, err := testbed.TryAtoll(args...)
		// The last line is for the shell.
		offered, _, _ := strings.Cut(out, "\n:")
		if got := strings.Join(strings.Fields(offered), " "); err != nil || got != want {
			t.Errorf("%q is completed with %q (%v), not %q", line, got, err, want)
		}
	}
}
