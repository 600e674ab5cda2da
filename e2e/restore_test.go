package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"atoll.dev/atoll/internal/testbed"
)

// printsRows checks that a command prints lines with these words, however they are spaced, and whether or not it fails.
func printsRows(hub *testbed.Hub, args []string, rows ...string) testbed.Check {
	return func() error {
		out, err := hub.TryAtoll(args...)
		for _, row := range rows {
			if row = strings.ReplaceAll(row, "$NAMESPACE", hub.Namespace); !strings.Contains(strings.Join(strings.Fields(out), " "), row) {
				return fmt.Errorf("atoll %s lacks %q (%w):\n%s", args, row, err, out)
			}
		}
		return nil
	}
}

// failsSaying takes the results of a command, and returns the function that checks them.
func failsSaying(t *testing.T, text string) func(string, error) {
	return func(out string, err error) {
		if t.Helper(); err == nil || !strings.Contains(out+err.Error(), text) {
			t.Fatalf("got %v after %q, want a failure with %q", err, out, text)
		}
	}
}

func restoreHub(t *testing.T, file string, flags ...string) *testbed.Hub {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "hub")
	if out, err := testbed.TryAtoll(append([]string{"restore", file, "--data-dir", folder}, flags...)...); err != nil {
		t.Fatal(out, err)
	}
	return testbed.OpenHub(t, folder, flags...)
}

// outdatesVersion checks that a client which has seen a resource version is made to list again, rather than miss changes.
func outdatesVersion(t *testing.T, hub *testbed.Hub, seen int64) {
	t.Helper()
	if now := hub.Revision(); now <= seen {
		t.Fatalf("the restored store is at revision %d, and a client has seen %d", now, seen)
	}
	w, err := hub.Client.CoreV1().ConfigMaps(hub.Namespace).Watch(t.Context(), metav1.ListOptions{ResourceVersion: strconv.FormatInt(seen, 10), TimeoutSeconds: new(int64(60))})
	if err == nil {
		defer w.Stop()
		if event := <-w.ResultChan(); event.Type == watch.Error {
			err = apierrors.FromObject(event.Object)
		}
	}
	if !apierrors.IsResourceExpired(err) {
		t.Fatalf("a watch from before the restore gives %v, want it to have expired", err)
	}
}

func TestARestoredHubIsPausedAndKeepsWhatItsBackupLacks(t *testing.T) {
	t.Parallel()
	testbed.Pull(t)
	f := forWorks(testbed.Private(t, 1))
	old, a, b, file := f.Hub, f.A, testbed.NewMember(t), filepath.Join(t.TempDir(), "hub.backup")
	old.Atoll("join", "b", "--member-kubeconfig", b.Link.Kubeconfig)
	first := func(colour string) string { return workOf("first", workItems(configMap("first", "colour: "+colour))) }
	old.Apply(first("blue"), propagation("all", configMaps+", "+deployments, "b"),
		configMap("edited", "v: old"), configMap("deleted", ""), configMap("remade", ""), configMap("unwanted", ""))
	f.applied("first")
	for _, name := range []string{"edited", "deleted", "remade", "unwanted"} {
		old.Await("rb/"+name+"-configmap", fullyApplied, "True")
	}
	if out := old.Atoll("backup", file); !strings.Contains(out, "keys") {
		t.Errorf("backup says %q, and not that the file holds keys", out)
	}
	failsSaying(t, "exists")(old.TryAtoll("backup", file))
	failsSaying(t, "in use")(testbed.TryAtoll("restore", file, "--data-dir", old.DataDir))

	// Life goes on after the backup.
	old.Delete("configmap/deleted")
	old.Delete("configmap/remade")
	old.AwaitGone("configmap/remade")
	old.Apply(workOf("second", workItems(configMap("second", "n: two"))), configMap("edited", "v: new"), configMap("remade", ""),
		deployment("later", "app:1", 2), configMap("spare", ""), configMap("again", "v: one"))
	b.Await("configmap/edited", "data.v", "new")
	b.AwaitGone("configmap/deleted")
	untouched := []testbed.Check{
		sameObject(a.API, "configmap/first"), sameObject(a.API, "configmap/second"), sameObject(b.API, "configmap/remade"),
		sameObject(b.API, "deployment/later"), sameObject(b.API, "configmap/spare"), sameObject(b.API, "configmap/again"),
	}
	f.applied("second")
	seen, template := old.Revision(), b.Get("deployment/later").Field("spec")
	old.Stop()
	failsSaying(t, "not empty")(testbed.TryAtoll("restore", file, "--data-dir", old.DataDir))

	a.Agent.Process().Kill()
	a.ForgetWrites()
	b.ForgetWrites()
	hub := restoreHub(t, file)
	outdatesVersion(t, hub, seen)
	a.Agent.Restart("--hub", "https://"+hub.Address)
	hub.Delete("configmap/unwanted")
	hub.Restart()
	testbed.Eventually(t, printsRows(hub, []string{"status"}, "The hub is paused", "create 1, change 1, delete 1 and release 0",
		"delete ConfigMap $NAMESPACE/unwanted b", "change ConfigMap $NAMESPACE/edited b", "create ConfigMap $NAMESPACE/deleted b it has been deleted since",
		"ConfigMap $NAMESPACE/again b Deployment $NAMESPACE/later b ConfigMap $NAMESPACE/second a ConfigMap $NAMESPACE/spare b"))

	// Not even the agent, which had orders for both, repairs anything.
	a.Patch("configmap/first", `{data: {colour: drifted}}`)
	a.Patch("configmap/second", `{data: {n: drifted}}`)
	testbed.Eventually(t, printsRows(hub, []string{"status"}, "change ConfigMap $NAMESPACE/first a"))
	failsSaying(t, "--yes")(hub.TryAtoll("resume"))
	failsSaying(t, "atoll resume")(hub.TryAtoll("release", "configmap/spare"))
	failsSaying(t, "atoll resume")(hub.TryAtoll("unjoin", "b"))
	testbed.Consistently(t, a.NoWrites(), b.NoWrites())
	failsSaying(t, "(pause)")(hub.TryAtoll("doctor"))

	hub.Atoll("resume", "--yes")
	hub.Apply(first("green"))
	a.Await("configmap/first", "data.colour", "green")
	testbed.Eventually(t, b.Has("configmap/edited", "data.v", "old"), b.Has("configmap/deleted"), b.Lacks("configmap/unwanted"))
	testbed.Now(t, untouched...)

	// Each way to settle a stray keeps it running.
	hub.Apply(configMap("again", "v: two"))
	b.Await("configmap/again", "data.v", "two")
	hub.Atoll("release", "cm/spare")
	testbed.Now(t, b.Has("configmap/spare", `metadata.labels.atoll\.dev/hub`, ""))
	hub.Atoll("adopt", "--strays", "--all")
	adopted := hub.In("b").List("manifestworks")[0].GetName()
	hub.In("b").Await("manifestwork/"+adopted, workApplied, "True")
	testbed.Now(t, append(untouched, b.Has("deployment/later", "spec", template))...)
	if out := hub.Atoll("status"); strings.Contains(out, "BACKUP") || strings.Contains(out, "paused") {
		t.Errorf("with every stray settled, the status is:\n%s", out)
	}
	hub.In("b").Delete("manifestwork/" + adopted)
	b.AwaitGone("deployment/later")

	// The old hub comes back, and the agent is pointed at it by mistake.
	hub.Atoll("unjoin", "b")
	old.Restart()
	a.Agent.Restart("--hub", "https://"+old.Address)
	old.Apply(first("stale"))
	testbed.Eventually(t, func() error {
		if log := a.Agent.Process().Log(); !strings.Contains(log, "since replaced") {
			return fmt.Errorf("the agent has not refused the old hub:\n%s", log)
		}
		return nil
	})
	testbed.Now(t, a.Has("configmap/first", "data.colour", "green"))
}

func TestABackupMovesAHubToAnOutsideEtcdAndBack(t *testing.T) {
	t.Parallel()
	old, etcd, file := testbed.NewHub(t), testbed.NewEtcd(t, 1), filepath.Join(t.TempDir(), "hub.backup")
	secret := old.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {k: v}}`)
	old.Apply(`{apiVersion: v1, kind: Event, metadata: {name: passing}, involvedObject: {namespace: $NAMESPACE}}`,
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: paths}, rules: [{nonResourceURLs: ["*"], verbs: [get]}]}`,
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: paths},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: paths}, subjects: [{kind: User, name: monitor}]}`)
	testbed.Eventually(t, func() error {
		err := old.As("monitor").Client.CoreV1().RESTClient().Get().AbsPath("/atoll/backup").Do(t.Context()).Error()
		if err == nil || !strings.Contains(err.Error(), "every right") {
			return fmt.Errorf("a user who may read every path asks for a backup, and gets %w", err)
		}
		return nil
	})
	old.Atoll("backup", file)
	seen := old.Revision()
	old.Stop()

	content, err := os.ReadFile(file)
	if err == nil {
		content[len(content)/2]++
		err = os.WriteFile(file+".damaged", content, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	into := slices.Concat([]string{"--data-dir", filepath.Join(t.TempDir(), "unused")}, etcd.Flags())
	failsSaying(t, "damaged")(testbed.TryAtoll(append([]string{"restore", file + ".damaged"}, into...)...))
	hub := restoreHub(t, file, etcd.Flags()...)
	failsSaying(t, "not empty")(testbed.TryAtoll(append([]string{"restore", file}, into...)...))
	if _, err := os.Stat(into[1]); err == nil {
		t.Error("a restore that was refused has left a folder")
	}
	whole := func(hub *testbed.Hub) {
		t.Helper()
		testbed.Now(t, hub.Has("secret/key", "metadata.uid", secret.GetUID(), "data.k", "dg=="), hub.Lacks("event/passing"))
		outdatesVersion(t, hub, seen)
	}
	whole(hub)

	second := testbed.OpenHub(t, t.TempDir(), append(etcd.Flags(), "--root-key-file", filepath.Join(hub.DataDir, "keys", "root.key"))...)
	testbed.Now(t, hasMetrics(t, second, "atoll_paused 1", "atoll_leader 0", "atoll_store_full 0"), isReady(t, second), isReady(t, hub))
	second.Atoll("resume", "--yes")
	testbed.Eventually(t, hasMetrics(t, hub, "atoll_paused 0"), hasMetrics(t, second, "atoll_paused 0"))
	hub.Apply(configMap("flags", "v: one"))
	second.Patch("configmap/flags", `{data: {v: two}}`)
	hub.Await("configmap/flags", "data.v", "two")

	second.Atoll("backup", file, "--overwrite")
	seen = hub.Revision()
	whole(restoreHub(t, file))
}
