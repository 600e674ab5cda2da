package e2e

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"atoll.dev/atoll/internal/testbed"
	"atoll.dev/atoll/internal/testbed/child"
)

// A demo is a running atoll demo, known only by what it has printed.
type demo struct {
	*child.Process
	t       *testing.T
	dir     string
	servers map[string]*testbed.API
	pids    map[string]int
}

var demoRow = regexp.MustCompile(`(?m)^(\S+) .* (\d+) +(/.*\.kubeconfig)$`)

func startDemo(t *testing.T, flags ...string) *demo {
	t.Helper()
	d := &demo{
		Process: testbed.Start(t, append([]string{"demo"}, flags...)...),
		t:       t, servers: map[string]*testbed.API{}, pids: map[string]int{},
	}
	if err := d.Await(d.says("Ctrl-C")); err != nil {
		t.Fatal(err)
	}
	for _, row := range demoRow.FindAllStringSubmatch(d.Log(), -1) {
		name, kubeconfig := row[1], row[3]
		d.pids[name], _ = strconv.Atoi(row[2])
		d.servers[name], d.dir = testbed.Connect(t, kubeconfig).In("default"), filepath.Dir(kubeconfig)
	}
	if len(d.servers) != 4 {
		t.Fatalf("the demo lists %d servers, want a hub and three members", len(d.servers))
	}
	return d
}

func (d *demo) says(text string) testbed.Check {
	return func() error {
		if !strings.Contains(d.Log(), text) {
			return fmt.Errorf("the demo has not said %q", text)
		}
		return nil
	}
}

// silent checks that no server listens. Unlike a signal, that is not fooled by an orphan that nothing reaps.
func (d *demo) silent() error {
	for name, server := range d.servers {
		if conn, err := net.Dial("tcp", strings.TrimPrefix(server.Config.Host, "https://")); err == nil {
			_ = conn.Close()
			return fmt.Errorf("%s still listens", name)
		}
	}
	return nil
}

// tidy checks that the demo has left neither a process nor a file.
func (d *demo) tidy() error {
	for name, pid := range d.pids {
		if syscall.Kill(pid, 0) == nil {
			return fmt.Errorf("%s is still running", name)
		}
	}
	if _, err := os.Stat(d.dir); !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is still there", d.dir)
	}
	return nil
}

// paste runs in a shell the commands suggested between two texts, with any more of the last one.
// Without stock tools, kubectl does nothing.
func (d *demo) paste(from, to string, more ...string) string {
	d.t.Helper()
	_, text, _ := strings.Cut(d.Log(), from)
	text, _, _ = strings.Cut(text, to)
	script := strings.Join(regexp.MustCompile(`(?m)^    .*$`).FindAllString(text, -1), "\n")
	script = regexp.MustCompile(`export .*\n`).FindString(d.Log()) + script + strings.Join(more, "")
	if stockBin == "" {
		script = "kubectl() { :; }\n" + script
	}
	shell := exec.Command("sh", "-ec", script)
	shell.Env = []string{"HOME=" + d.t.TempDir(), "PATH=" + stockBin + ":" + os.Getenv("PATH")}
	out, err := testbed.TryRun(shell)
	if err != nil {
		d.t.Fatalf("%s%v", out, err)
	}
	return out
}

// servesItsDashboard checks that the link which the demo printed lets its bearer in.
func (d *demo) servesItsDashboard() {
	d.t.Helper()
	base, token, _ := strings.Cut(dashboardLink.FindString(d.Log()), "#token=")
	request, _ := http.NewRequestWithContext(d.t.Context(), http.MethodPost, base+"api/session", nil)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		d.t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		d.t.Errorf("the demo's dashboard answers its link with %s", response.Status)
	}
}

func TestDemoIsUsableAndEndsTidily(t *testing.T) {
	t.Parallel()
	d := startDemo(t)
	testbed.Now(t,
		d.servers["hub"].Has("deployment/hello", "status.availableReplicas", 6, testbed.Condition("Available", "status"), "True"),
		d.servers["hub"].Has("cluster/europe", "metadata.labels.env", "prod"),
		d.servers["europe"].Has("deployment/hello", "status.availableReplicas", 2),
		d.servers["america"].Has("deployment/hello", "status.availableReplicas", 2),
		d.servers["lab"].Has("deployment/hello", "status.availableReplicas", 2))

	d.servesItsDashboard()
	if out := d.paste("look around", "what a change would do"); !strings.Contains(out, "america") {
		t.Errorf("the suggested commands do not show the members:\n%s", out)
	}
	// A plan that finds a change exits with 1.
	if out := d.paste("what a change would do", "See every member", " || test $? = 1"); !strings.Contains(out, "by-traffic") || !strings.Contains(out, "default/hello") {
		t.Errorf("why and plan do not tell of the sample:\n%s", out)
	}
	d.paste("See every member", "Put it back")
	if stockBin != "" {
		d.servers["lab"].In("shop").Await("deployment/checkout", image, "never-ready")
		d.servers["europe"].In("shop").Await("deployment/cart", image, "registry.example/cart:2.5")
		testbed.Now(t, d.servers["europe"].In("shop").Has("deployment/checkout", image, "registry.example/checkout:1.9"))
		d.servers["europe"].Await("deployment/hello", "status.availableReplicas", 3)
		d.servers["lab"].AwaitGone("deployment/hello")
		d.paste("Put it back", "stop answering")
		d.servers["lab"].Await("deployment/hello")
	}

	t.Log("the removal guard is on here too")
	hub := d.servers["hub"]
	hub.Apply(append(guardedConfigMaps("many", 50), propagation("many", configMaps, "europe"))...)
	testbed.Eventually(t, holdsConfigMaps(d.servers["europe"], "many", 50))
	hub.Apply(propagation("many", configMaps, "america"))
	theHold(t, hub, 50)

	// A terminal's Ctrl-C reaches the children too, even a stopped one.
	_ = syscall.Kill(d.pids["lab"], syscall.SIGSTOP)
	for _, pid := range d.pids {
		_ = syscall.Kill(pid, syscall.SIGINT)
	}
	d.Signal(syscall.SIGINT)
	if err := d.Wait(); err != nil {
		t.Errorf("the interrupted demo failed: %v", err)
	}
	testbed.Now(t, d.tidy)
}

func TestDemoFailsOverFromAStoppedMember(t *testing.T) {
	t.Parallel()
	d := startDemo(t)
	hub, europe, america, lab := d.servers["hub"], d.servers["europe"], d.servers["america"], d.servers["lab"]
	runs := func(member *testbed.API, replicas int) testbed.Check {
		return member.Has("deployment/web", "spec.replicas", replicas, "status.availableReplicas", replicas)
	}
	testbed.Now(t, runs(europe, 2), runs(america, 2), runs(lab, 2))
	hello := sameObject(america, "deployment/hello")

	d.paste("stop answering", "Bring it back")
	hub.Await("cluster/america", testbed.Condition("Ready", "status"), "False")
	testbed.Eventually(t, runs(europe, 3), runs(lab, 3), hub.Has("deployment/web", "status.availableReplicas", 6))

	d.paste("Bring it back", "Ctrl-C")
	testbed.Eventually(t, america.Lacks("deployment/web"), hub.Has("rb/web-deployment", placedOn, "europe lab", fullyApplied, "True"))
	testbed.Now(t, runs(europe, 3), runs(lab, 3), hello)
}

func TestDemoKilledLeavesNoServer(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "my demo")
	d := startDemo(t, "--dir", dir)
	if d.dir != dir {
		t.Errorf("the kubeconfigs are in %s, want %s", d.dir, dir)
	}
	d.paste("look around", "what a change would do")

	if runtime.GOOS == "linux" {
		_ = syscall.Kill(d.pids["lab"], syscall.SIGSTOP)
	}
	d.Kill()
	testbed.Eventually(t, d.silent)
}

func TestDemoSaysThatAChildDied(t *testing.T) {
	t.Parallel()
	d := startDemo(t)
	if err := syscall.Kill(d.pids["lab"], syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	if d.Wait() == nil {
		t.Error("the demo exited with code 0")
	}
	testbed.Now(t, d.says("lab has died (signal: killed)"), d.tidy)
}
