package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"atoll.dev/atoll/internal/testbed"
)

// serveRefuses checks that atoll serve fails with one line that has the wanted words.
func serveRefuses(t *testing.T, want, dir string, flags ...string) {
	t.Helper()
	p := serveIn(t, dir, flags...)
	if err := p.Wait(); err == nil {
		t.Error("atoll serve exited with code 0")
	}
	if said := strings.TrimSpace(p.Log()); !strings.Contains(said, want) || strings.Contains(said, "\n") {
		t.Errorf("atoll serve said:\n%s\nwant one line with %q", said, want)
	}
}

func TestServeRefusesWhatAnotherHubHolds(t *testing.T) {
	t.Parallel()
	hub := testbed.NewHub(t)
	serveRefuses(t, "is in use by another atoll process", hub.DataDir)
	serveRefuses(t, hub.Address+" is already in use", t.TempDir(), "--listen", hub.Address)

	if _, err := os.Stat(filepath.Join(hub.DataDir, "admin.kubeconfig")); err != nil {
		t.Errorf("the running hub has lost its kubeconfig: %v", err)
	}
}

func TestServeLeavesARefusedFolderAsItWas(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ file, content, want string }{
		{"format", "2\n", "from a newer release"},
		{"format", "1\n", "has lost its etcd folder"},
		{"format", "A4\n", "is not an Atoll data folder"},
		{"admin.kubeconfig", "someone else's", "is not an Atoll data folder"},
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, tc.file), []byte(tc.content), 0o600); err != nil {
			t.Fatal(err)
		}
		serveRefuses(t, tc.want, dir)
		if diff := cmp.Diff(map[string][]byte{tc.file: []byte(tc.content)}, filesUnder(t, dir)); diff != "" {
			t.Errorf("a folder with %s changed (-before +after):\n%s", tc.file, diff)
		}
	}
}

func TestServeRefusesBadFlags(t *testing.T) {
	t.Parallel()
	serveRefuses(t, "name one with --data-dir", "")
	serveRefuses(t, "is not of the form HOST:PORT", t.TempDir(), "--listen", "7443")
	serveRefuses(t, "give a host name or an IP address", t.TempDir(), "--advertise", "https://hub.example")
}
