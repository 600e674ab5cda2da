package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"atoll.dev/atoll/internal/testbed"
	"atoll.dev/atoll/internal/testbed/child"
)

func TestReplicasOutliveEachProcess(t *testing.T) {
	t.Parallel()
	f := newReplicaFleet(t)
	f.All[0].Apply(propagation("all", `{apiVersion: v1, kind: ConfigMap}`, "push, pull"), configMap("still", "a: b"))
	f.delivers("at the start", f.All[0])
	for _, m := range f.members() {
		m.Await("configmap/still")
	}
	f.followersServeAll()
	f.policyIsMetOnEveryReplica()
	for _, m := range f.members() {
		m.ForgetWrites()
	}

	stop := f.load()
	f.killEachEtcd()
	f.killEachReplica()
	f.freezeTheLeader()
	f.loseTheQuorum()
	f.stopTheLeader()
	stop()

	leader, _ := f.Leader()
	for _, m := range f.members() {
		for i := range replicaCounters {
			ref := "configmap/" + replicaCounter(i)
			testbed.Eventually(t, func() error { return m.Has(ref, "data.n", leader.Get(ref).Field("data.n"))() })
		}
		for _, w := range m.Writes() {
			if w.Method == "DELETE" || !strings.Contains(w.Path+w.Body, "counter-") && !strings.Contains(w.Path, "probe") {
				t.Errorf("a member was sent %s, which nothing called for", w)
			}
		}
	}
	testbed.Eventually(t, leader.Has("clusters/push", testbed.Condition("Ready", "status"), "True"), leader.Has("clusters/pull", testbed.Condition("Ready", "status"), "True"))
}

var replicaBindings = schema.GroupVersionResource{Group: "work.karmada.io", Version: "v1alpha2", Resource: "resourcebindings"}

func (f *replicaFleet) followersServeAll() {
	leader, others := f.Leader()
	testbed.Eventually(f.t, f.agentAt(others[0]), others[1].In("kube-system").Has("lease/atoll", "spec.holderIdentity", leader.Address))
	for _, h := range f.All {
		testbed.Eventually(f.t, f.reachesPull(h), h.Has("rb/still-configmap", testbed.Condition("FullyApplied", "status"), "True"))
		if err := h.Client.CoreV1().RESTClient().Get().AbsPath("/readyz").Do(f.t.Context()).Error(); err != nil {
			f.t.Errorf("%s is not ready: %v", h.Address, err)
		}
	}

	// The leader, too, must know the caller's groups.
	follower := others[1]
	follower.Apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: bindings},
  rules: [{apiGroups: [work.karmada.io], resources: [resourcebindings], verbs: [get]}]}`,
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: bindings},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: bindings}, subjects: [{kind: Group, name: team}]}`)
	testbed.Eventually(f.t, follower.As("ann", "team").Has("rb/still-configmap"))
	if _, err := follower.As("bob").TryGet("rb/still-configmap"); !apierrors.IsForbidden(err) {
		f.t.Errorf("a stranger asked for a binding, and got %v", err)
	}
	// Not even an administrator is lent an agent's session.
	key := leader.Get("clusters/pull").GetAnnotations()["atoll.dev/agent-key"]
	err := others[0].Client.CoreV1().RESTClient().Get().AbsPath("/atoll/replicas/agent").Param("cluster", "pull").Param("key", key).Do(f.t.Context()).Error()
	if !apierrors.IsNotFound(err) {
		f.t.Errorf("an administrator asked for an agent's session, and got %v", err)
	}
}

func (f *replicaFleet) policyIsMetOnEveryReplica() {
	for i := range 9 {
		name := fmt.Sprint("fresh-", i)
		f.All[i%3].Create(propagation(name, fmt.Sprintf(`{apiVersion: v1, kind: Secret, name: %s}`, name), "nowhere"))
		made := f.All[(i+1)%3].Create(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %s}}`, name))
		if claim := made.GetAnnotations()["propagationpolicy.karmada.io/name"]; claim != name {
			f.t.Errorf("%s was admitted with the claim %q", name, claim)
		}
	}
}

func (f *replicaFleet) killEachEtcd() {
	for i, m := range f.Etcd.Members {
		m.Process().Kill()
		f.delivers(fmt.Sprintf("etcd %d is killed", i), f.All[i])
		m.Restart()
		testbed.Eventually(f.t, f.Etcd.Healthy)
	}
}

// killEachReplica begins with the one that has the agent.
func (f *replicaFleet) killEachReplica() {
	leader, others := f.Leader()
	for _, h := range others {
		h.Kill()
		f.delivers("a follower is killed", leader)
		h.Restart()
	}

	changes, err := others[0].Dynamic.Resource(replicaBindings).Namespace(leader.Namespace).Watch(f.t.Context(), metav1.ListOptions{})
	if err != nil {
		f.t.Fatal(err)
	}
	if _, open := <-changes.ResultChan(); !open {
		f.t.Fatal("a follower's watch of bindings has ended with no event")
	}
	leader.Kill()
	err = others[0].Client.CoreV1().RESTClient().Get().AbsPath("/apis/work.karmada.io/v1alpha2/resourcebindings").MaxRetries(0).Do(f.t.Context()).Error()
	if _, retry := apierrors.SuggestsClientDelay(err); err != nil && (!apierrors.IsServiceUnavailable(err) || !retry) {
		f.t.Errorf("with no leader, a list of bindings fails with %v", err)
	}
	f.delivers("the leader is killed", others[0])
	for range changes.ResultChan() { //nolint:revive // It must end with its leader.
	}
	leader.Restart()
}

// freezeTheLeader does so when it has the agent, which must notice by itself.
func (f *replicaFleet) freezeTheLeader() {
	leader, others := f.Leader()
	f.pull.Agent.Restart("--hub", "https://"+leader.Address+",https://"+others[0].Address+",https://"+others[1].Address)
	testbed.Eventually(f.t, f.agentAt(leader), f.reachesPull(others[0]), f.reachesPull(others[1]))
	said := len(leader.Process().Log())
	leader.Process().Signal(syscall.SIGSTOP)
	f.delivers("the leader is frozen", others[0])
	leader.Process().Signal(syscall.SIGCONT)
	testbed.Eventually(f.t, replicaSteppedDown(leader, said), f.reachesPull(leader), leader.Has("rb/still-configmap"))
	f.delivers("the frozen leader has thawed", leader)
}

func (f *replicaFleet) loseTheQuorum() {
	leader, _ := f.Leader()
	said := len(leader.Process().Log())
	for _, m := range f.Etcd.Members[1:] {
		m.Process().Kill()
	}
	testbed.Eventually(f.t, replicaSteppedDown(leader, said))
	for _, m := range f.Etcd.Members[1:] {
		m.Restart()
	}
	f.delivers("etcd has its quorum back", leader)
	for _, h := range f.All {
		if !h.Process().Running() {
			f.t.Fatalf("%s has not outlived the loss of etcd", h.Address)
		}
	}
}

// stopTheLeader leaves the next a kind whose cache can never fill.
func (f *replicaFleet) stopTheLeader() {
	leader, others := f.Leader()
	if _, err := f.Etcd.Client.Put(f.t.Context(), "/registry/"+leader.Namespace+".example/gadgets/"+leader.Namespace+"/unreadable", "?"); err != nil {
		f.t.Fatal(err)
	}
	leader.Apply(gadgetDefinition)
	for _, h := range others {
		testbed.Eventually(f.t, func() error {
			_, err := h.Client.Discovery().ServerResourcesForGroupVersion(h.Namespace + ".example/v1")
			return err
		})
	}
	leader.Stop()
	if now, _ := f.TryLeader(); now == leader {
		f.t.Error("a leader that has stopped cleanly still holds the lease")
	}
	f.delivers("the leader has stopped cleanly", others[0])
}

func replicaSteppedDown(h *testbed.Hub, logFrom int) testbed.Check {
	return func() error {
		if !strings.Contains(h.Process().Log()[logFrom:], "stepped down") {
			return fmt.Errorf("%s has not stepped down", h.Address)
		}
		return nil
	}
}

func TestReplicaAddressMustBeOneToDial(t *testing.T) {
	t.Parallel()
	outside := "--etcd-servers=http://" + child.FreeAddress()
	for want, flags := range map[string][]string{
		"does not say where the other replicas": {outside, "--listen=0.0.0.0:7443"},
		"cannot dial \"0.0.0.0:7443\"":          {outside, "--replica-address=0.0.0.0:7443"},
		"cannot dial \"hub\"":                   {outside, "--replica-address=hub"},
		"is for replicas on an outside etcd":    {"--replica-address=127.0.0.1:7443"},
	} {
		if _, err := testbed.TryAtoll(append([]string{"serve", "--data-dir", t.TempDir()}, flags...)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("atoll serve %v: got %v, want %q", flags, err, want)
		}
	}
}
