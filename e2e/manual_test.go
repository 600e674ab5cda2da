package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"atoll.dev/atoll/internal/testbed"
	"atoll.dev/atoll/internal/testbed/child"
)

// The pages run one after another on one demo, so each leaves the demo's members joined and well.
// To try one alone: go test ./e2e -v -run TestManualRuns/rollouts.
func TestManualRuns(t *testing.T) {
	scripts := manualScripts(t)
	if stockBin == "" {
		t.Skip("set ATOLL_STOCK_BIN to the absolute path of a folder with kubectl and helm")
	}
	t.Parallel()
	r := newReader(t)
	for _, page := range slices.Sorted(maps.Keys(scripts)) {
		t.Run(strings.TrimSuffix(page, ".md"), func(t *testing.T) { r.follow(t, scripts, page) })
	}
}

// manualScripts returns the script of each page that has examples, by the page's file name.
func manualScripts(t *testing.T) map[string]string {
	t.Helper()
	scripts := map[string]string{}
	pages, _ := filepath.Glob("../docs/*.md")
	for _, page := range append(pages, "../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		script, err := pageScript(string(text))
		if err != nil {
			t.Fatalf("%s: %v", page, err)
		}
		if strings.TrimSpace(script) != "" {
			scripts[filepath.Base(page)] = script
		}
	}
	if len(scripts) < len(pages)/2 {
		t.Fatalf("only %d of %d pages have examples", len(scripts), len(pages))
	}
	return scripts
}

// A reader has what docs/start.md asks for: the demo, two clusters that have not joined it, an etcd and a checkout.
type reader struct {
	env []string
	// files are in the folder that each page starts in.
	files map[string]string
	etcd  string
}

func newReader(t *testing.T) *reader {
	t.Helper()
	proxy := outsideWorld(t)
	servers, bin := t.TempDir(), t.TempDir()
	deploy, _ := filepath.Abs("../deploy")
	r := &reader{
		env:   append(proxy, "PATH="+bin+":"+stockBin+":"+os.Getenv("PATH"), "ATOLL="+testbed.Binary(t), "KUBECACHEDIR="+t.TempDir()),
		files: map[string]string{"deploy": deploy},
	}
	if err := os.WriteFile(filepath.Join(bin, "atoll"), []byte(atollOnLoopback), 0o700); err != nil {
		t.Fatal(err)
	}

	demo := testbed.StartWith(t, proxy, "demo", "--dir", servers)
	for _, name := range []string{"east", "west"} {
		dir := filepath.Join(t.TempDir(), name)
		testbed.Start(t, "sandbox", "member", "--name", name, "--data-dir", dir)
		r.files[name+".kubeconfig"] = child.Kubeconfig(dir)
	}
	etcd := testbed.NewEtcd(t, 1)
	r.etcd = etcd.Members[0].URL
	r.files["ca.crt"], r.files["tls.crt"], r.files["tls.key"] = etcd.TLS.TrustedCAFile, etcd.TLS.CertFile, etcd.TLS.KeyFile
	for _, name := range []string{"hub.kubeconfig", "europe.kubeconfig", "america.kubeconfig", "lab.kubeconfig", "prod-only.yaml"} {
		r.files[name] = filepath.Join(servers, name)
	}
	err := demo.Await(func() error {
		if !strings.Contains(demo.Log(), "Ctrl-C") {
			return fmt.Errorf("the demo has only said %q", demo.Log())
		}
		for _, file := range r.files {
			if _, err := os.Stat(file); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// outsideWorld returns the settings for a proxy that passes nothing on, and fails the test if it is asked to.
// Programs go around a proxy only to reach loopback.
func outsideWorld(t *testing.T) []string {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("an example dials %s, which the test has not started", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)
	return []string{"HTTPS_PROXY=" + proxy.URL, "HTTP_PROXY=" + proxy.URL, "NO_PROXY=", "no_proxy="}
}

// atollOnLoopback stands for atoll on the PATH. It gives a hub a free address, whichever the page names.
const atollOnLoopback = `#!/bin/sh
if [ "$1" = serve ]; then set -- "$@" --listen "$HUB_ADDRESS"; fi
exec "$ATOLL" "$@"
`

// The addresses in examples that stand for the page's own hub, and for an etcd.
var (
	exampleHub  = regexp.MustCompile(`hub\.example:7443`)
	exampleEtcd = regexp.MustCompile(`(,?https://etcd[-\d]*\.example:2379)+`)
)

// follow runs a page in a new shell and a new folder, with the demo's hub as kubectl's default.
func (r *reader) follow(t *testing.T, scripts map[string]string, page string) {
	dir, scriptDir, hub := t.TempDir(), t.TempDir(), child.FreeAddress()
	for name, script := range scripts {
		script = exampleEtcd.ReplaceAllLiteralString(exampleHub.ReplaceAllLiteralString(script, hub), r.etcd)
		if err := os.WriteFile(filepath.Join(scriptDir, name), []byte(script), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for name, file := range r.files {
		if err := os.Symlink(file, filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	env := append([]string{"KUBECONFIG=" + r.files["hub.kubeconfig"], "HUB_ADDRESS=" + hub}, r.env...)
	printed, err := runScript(scriptDir, page, dir, env...)
	t.Log(printed)
	if err != nil {
		t.Error(err)
	}
}
