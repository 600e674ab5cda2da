package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	clientv3 "go.etcd.io/etcd/client/v3"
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
		configMap("edited", "v: old"), configMap("deleted", ""), configMap("remade", ""), configMap("unwanted", ""), configMap("reborn", ""))
	f.applied("first")
	for _, name := range []string{"edited", "deleted", "remade", "unwanted", "reborn"} {
		old.Await("rb/"+name+"-configmap", fullyApplied, "True")
	}
	// The backup has this deletion under way.
	b.Patch("configmap/reborn", `{metadata: {finalizers: [example.com/slow]}}`)
	old.Delete("configmap/reborn")
	testbed.Eventually(t, printsRows(old, []string{"status", "configmap/reborn"}, "example.com/slow"))
	if out := old.Atoll("backup", file); !strings.Contains(out, "keys") {
		t.Errorf("backup says %q, and not that the file holds keys", out)
	}
	failsSaying(t, "exists")(old.TryAtoll("backup", file))
	failsSaying(t, "in use")(testbed.TryAtoll("restore", file, "--data-dir", old.DataDir))

	// Life goes on after the backup.
	old.Delete("configmap/deleted")
	old.Delete("configmap/remade")
	b.Patch("configmap/reborn", `{metadata: {finalizers: null}}`)
	old.AwaitGone("configmap/remade")
	old.AwaitGone("configmap/reborn")
	old.Apply(workOf("second", workItems(configMap("second", "n: two"))), configMap("edited", "v: new"), configMap("remade", ""), configMap("reborn", ""),
		deployment("later", "app:1", 2), configMap("spare", ""), configMap("again", "v: one"))
	b.Await("configmap/edited", "data.v", "new")
	b.AwaitGone("configmap/deleted")
	untouched := []testbed.Check{
		sameObject(a.API, "configmap/first"), sameObject(a.API, "configmap/second"), sameObject(b.API, "configmap/remade"), sameObject(b.API, "configmap/reborn"),
		sameObject(b.API, "deployment/later"), sameObject(b.API, "configmap/spare"), sameObject(b.API, "configmap/again"),
	}
	f.applied("second")
	// An agent that has yet to reach the restored hub would finish its orders.
	testbed.Eventually(t, f.receipts("first", f.uids("configmap/first")), f.receipts("second", f.uids("configmap/second")))
	seen, template := old.Revision(), b.Get("deployment/later").Field("spec")
	old.Process().Signal(syscall.SIGSTOP)
	a.Agent.Process().Kill()
	a.ForgetWrites()
	b.ForgetWrites()
	hub := restoreHub(t, file)
	outdatesVersion(t, hub, seen)
	a.Agent.Restart("--hub", "https://"+hub.Address)
	hub.Delete("configmap/unwanted")
	testbed.Eventually(t, printsRows(hub, []string{"status"}, "The hub is paused", "create 1, change 1, delete 1 and release 1",
		"release ConfigMap $NAMESPACE/reborn b it is not the copy that the backup knows",
		"delete ConfigMap $NAMESPACE/unwanted b", "change ConfigMap $NAMESPACE/edited b", "create ConfigMap $NAMESPACE/deleted b it has been deleted since",
		"ConfigMap $NAMESPACE/again b Deployment $NAMESPACE/later b ConfigMap $NAMESPACE/second a ConfigMap $NAMESPACE/spare b"))

	// This is b's first work, which would bring it the definition of receipts.
	hub.Atoll("adopt", "--strays", "deployment/later")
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
	testbed.Eventually(t, b.Has("configmap/edited", "data.v", "old"), b.Has("configmap/deleted"), b.Lacks("configmap/unwanted"),
		hub.Lacks("configmap/reborn"), b.Has("configmap/reborn", `metadata.labels.atoll\.dev/hub`, ""))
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
	old.Process().Signal(syscall.SIGCONT)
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

func TestAFrozenBackupMovesAHubToAnOutsideEtcdAndBack(t *testing.T) {
	t.Parallel()
	etcd, frozen, file := testbed.NewEtcd(t, 1), filepath.Join(frozenFormat, "hub.backup"), filepath.Join(t.TempDir(), "hub.backup")
	content, err := os.ReadFile(frozen)
	if err == nil {
		content[len(content)/2]++
		err = os.WriteFile(file, content, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	into := slices.Concat([]string{"--data-dir", filepath.Join(t.TempDir(), "unused")}, etcd.Flags())
	failsSaying(t, "damaged")(testbed.TryAtoll(append([]string{"restore", file}, into...)...))
	hub := restoreHub(t, frozen, etcd.Flags()...)
	failsSaying(t, "not empty")(testbed.TryAtoll(append([]string{"restore", frozen}, into...)...))
	if _, err := os.Stat(into[1]); err == nil {
		t.Error("a restore that was refused has left a folder")
	}
	outdatesVersion(t, hub, 100)

	second := testbed.OpenHub(t, t.TempDir(), append(etcd.Flags(), "--root-key-file", filepath.Join(hub.DataDir, "keys", "root.key"))...)
	testbed.Now(t, hasMetrics(t, second, "atoll_paused 1", "atoll_leader 0", "atoll_store_full 0"), isReady(t, second), isReady(t, hub))
	second.Atoll("resume", "--yes", "--timeout=0s")
	testbed.Eventually(t, hasMetrics(t, hub, "atoll_paused 0"), hasMetrics(t, second, "atoll_paused 0"))
	hub.Apply(configMap("flags", "v: one"))
	second.Patch("configmap/flags", `{data: {v: two}}`)
	hub.Await("configmap/flags", "data.v", "two")
	refusesBackupByPathAlone(t, second)
	awaitFrozenObjects(t, second)
	secret := hub.In("shop").Get("secret/login")

	// A hub must start though its users' policies refuse what it makes for itself.
	const onHub = `apiVersion: admissionregistration.k8s.io/v1, metadata: {name: strict, labels: {atoll.dev/on-hub: only}}`
	hub.Apply(`{kind: ValidatingAdmissionPolicyBinding, `+onHub+`, spec: {policyName: strict, validationActions: [Deny]}}`,
		`{kind: ValidatingAdmissionPolicy, `+onHub+`, spec: {validations: [{expression: "false"}], matchConstraints: {resourceRules:
  [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [namespaces], resourceNames: [default]}]}}}`)
	second.Atoll("backup", file, "--overwrite")
	seen := hub.Revision()

	if _, err := etcd.Client.Delete(t.Context(), "", clientv3.WithPrefix()); err != nil {
		t.Fatal(err)
	}
	for _, replica := range []*testbed.Hub{hub, second} {
		ended := replica.Process().Wait()
		failsSaying(t, "emptied or restored under this replica")(replica.Process().Log(), ended)
	}
	hub = restoreHub(t, file)
	hub.In("shop").Await("secret/login", "metadata.uid", secret.GetUID(), "data", secret.Field("data"))
	hub.Await("configmap/flags", "data.v", "two")
	outdatesVersion(t, hub, seen)
}

func refusesBackupByPathAlone(t *testing.T, hub *testbed.Hub) {
	t.Helper()
	hub.Apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: paths}, rules: [{nonResourceURLs: ["*"], verbs: [get]}]}`,
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: paths},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: paths}, subjects: [{kind: User, name: monitor}]}`)
	testbed.Eventually(t, func() error {
		err := hub.As("monitor").Client.CoreV1().RESTClient().Get().AbsPath("/atoll/backup").Do(t.Context()).Error()
		if err == nil || !strings.Contains(err.Error(), "every right") {
			return fmt.Errorf("a user who may read every path asks for a backup, and gets %w", err)
		}
		return nil
	})
}
