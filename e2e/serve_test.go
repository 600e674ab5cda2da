package e2e

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"atoll.dev/atoll/internal/testbed"
	"atoll.dev/atoll/internal/testbed/child"
)

// serveIn starts a hub on a free port, and does not wait for it.
func serveIn(t *testing.T, dir string, flags ...string) *child.Process {
	t.Helper()
	return testbed.Start(t, append([]string{"serve", "--data-dir", dir, "--listen", "127.0.0.1:0"}, flags...)...)
}

func awaitServing(t *testing.T, p *child.Process, dir string) *testbed.API {
	t.Helper()
	err := p.Await(func() error {
		if !strings.Contains(p.Log(), "The hub is serving") {
			return fmt.Errorf("the hub has said only %q", p.Log())
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return testbed.Connect(t, filepath.Join(dir, "admin.kubeconfig"))
}

// filesUnder returns the content of every file in a folder, by path.
func filesUnder(t *testing.T, dir string) map[string][]byte {
	t.Helper()
	files := map[string][]byte{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[path], err = os.ReadFile(filepath.Join(dir, path))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestServeIsQuietAndStopsCleanly(t *testing.T) {
	t.Parallel()
	hub := testbed.NewHub(t)
	// Roles are aggregated last.
	hub.Await("clusterrole/admin", "rules[*].resources", testbed.Containing("pods/log"))
	testbed.Eventually(t, func() error {
		before := hub.Revision()
		time.Sleep(11 * time.Second) // Kubernetes renews its leases every ten.
		if writes := hub.Revision() - before; writes > 0 {
			return fmt.Errorf("the hub made %d writes at rest", writes)
		}
		return nil
	})

	watch, err := hub.Client.CoreV1().ConfigMaps("").Watch(t.Context(), metav1.ListOptions{})
	if err != nil {
		t.Fatal(err)
	}
	defer watch.Stop()
	hub.Stop()

	want := fmt.Sprintf("The hub is serving on https://%s; its kubeconfig is %s", hub.Address, filepath.Join(hub.DataDir, "admin.kubeconfig"))
	if got := strings.TrimSpace(hub.Process().Log()); got != want {
		t.Errorf("the hub logged:\n%s\nwant only:\n%s", got, want)
	}
}

func TestServeKeepsSecretsEncryptedAndThroughAKill(t *testing.T) {
	t.Parallel()
	hub := testbed.NewHub(t)
	hub.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: open}, data: {word: plain-pelican}}`)
	secret := hub.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: closed}, stringData: {word: hidden-heron}}`)
	hub.Kill()

	var found bool
	for path, content := range filesUnder(t, hub.DataDir) {
		found = found || bytes.Contains(content, []byte("plain-pelican"))
		for _, form := range []string{"hidden-heron", secret.Field("data.word")} {
			if bytes.Contains(content, []byte(form)) {
				t.Errorf("%s holds a Secret's data in the clear", path)
			}
		}
	}
	if !found {
		t.Error("the ConfigMap's data is in no file either, so the search proves nothing")
	}

	hub.Restart()
	// The client still has the kubeconfig of the first start.
	hub.Await("secret/closed", "data.word", secret.Field("data.word"), "metadata.uid", secret.GetUID())
}

func TestServeRecoversFromAKillDuringItsFirstStart(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), strings.Repeat("a-long-name-", 12))
	for _, stage := range []string{"atoll.lock", "keys", "etcd/member/snap/db", "etcd/member/wal", "format"} {
		p := serveIn(t, dir)
		for p.Running() {
			if _, err := os.Stat(filepath.Join(dir, stage)); err == nil {
				break
			}
			time.Sleep(time.Millisecond)
		}
		if !p.Running() {
			t.Fatalf("the hub ended before it had made %s", stage)
		}
		p.Kill()
	}
	hub := awaitServing(t, serveIn(t, dir), dir)
	testbed.Now(t, hub.Has("namespace/karmada-system"), hub.Has("namespace/karmada-cluster"), hub.Has("namespace/default"))
}

func TestServeStopsCleanlyWhileStarting(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	p := serveIn(t, dir)
	if err := p.Await(func() error { _, err := os.Stat(filepath.Join(dir, "format")); return err }); err != nil {
		t.Fatal(err)
	}
	if err := p.Stop(); err != nil {
		t.Errorf("the hub did not stop cleanly: %v", err)
	}
	if strings.Contains(p.Log(), "ERROR") {
		t.Errorf("the hub logged:\n%s", p.Log())
	}
}

func TestServeKeepsItsFolderPrivate(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := os.Chmod(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	awaitServing(t, serveIn(t, dir), dir)
	for _, name := range []string{".", "admin.kubeconfig", "keys", "keys/root.key", "etcd"} {
		info, err := os.Stat(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v, which lets others in", name, info.Mode())
		}
	}
}
