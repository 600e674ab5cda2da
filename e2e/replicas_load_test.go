package e2e

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"atoll.dev/atoll/internal/testbed"
)

const replicaCounters = 4

// replicaFleet is three replicas with a member that is pushed to, and one that pulls.
type replicaFleet struct {
	*testbed.Replicas
	push, pull *testbed.Member
	t          *testing.T
	probes     int
}

func newReplicaFleet(t *testing.T) *replicaFleet {
	f := &replicaFleet{Replicas: testbed.NewReplicas(t, testbed.NewEtcd(t, 3), 3), push: testbed.NewMember(t), pull: testbed.NewMember(t), t: t}
	leader, others := f.Leader()
	others[0].Join("push", f.push)
	f.JoinByAgent("pull", f.pull, others[0], leader, others[1])
	return f
}

func (f *replicaFleet) members() []*testbed.Member { return []*testbed.Member{f.push, f.pull} }

func replicaCounter(i int) string { return "counter-" + strconv.Itoa(i) }

func replicaCount(o *corev1.ConfigMap) int {
	n, _ := strconv.Atoi(o.Data["n"])
	return n
}

// load raises counters through all the replicas until it is stopped, and fails the test if a copy of one ever falls.
func (f *replicaFleet) load() (stop func()) {
	ctx, cancel := context.WithCancel(f.t.Context())
	var running sync.WaitGroup
	for i := range replicaCounters {
		f.All[0].Apply(configMap(replicaCounter(i), `"n": "0"`))
		running.Go(func() {
			for turn := i; ctx.Err() == nil; turn++ {
				replicaRaise(ctx, f.All[turn%len(f.All)], replicaCounter(i))
				time.Sleep(100 * time.Millisecond)
			}
		})
	}
	for _, m := range f.members() {
		running.Go(func() { f.forbidFalling(ctx, m) })
	}
	stop = func() { cancel(); running.Wait() }
	f.t.Cleanup(stop)
	return stop
}

// replicaRaise names the version that it read, so on the hub a counter only rises, whatever fails.
func replicaRaise(ctx context.Context, through *testbed.Hub, name string) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	client := through.Client.CoreV1().ConfigMaps(through.Namespace)
	if o, err := client.Get(ctx, name, metav1.GetOptions{}); err == nil {
		o.Data["n"] = strconv.Itoa(replicaCount(o) + 1)
		_, _ = client.Update(ctx, o, metav1.UpdateOptions{})
	}
}

func (f *replicaFleet) forbidFalling(ctx context.Context, m *testbed.Member) {
	source := cache.NewListWatchFromClient(m.Client.CoreV1().RESTClient(), "configmaps", m.Namespace, fields.Everything())
	_, _, changes, _ := watchtools.NewIndexerInformerWatcher(source, &corev1.ConfigMap{})
	defer changes.Stop()
	seen := map[string]int{}
	for {
		select {
		case <-ctx.Done():
			return
		case change := <-changes.ResultChan():
			o := change.Object.(*corev1.ConfigMap)
			if n := replicaCount(o); n < seen[o.Name] {
				f.t.Errorf("a copy of %s has gone back from %d to %d", o.Name, seen[o.Name], n)
			}
			seen[o.Name] = replicaCount(o)
		}
	}
}

// delivers makes a change through a replica right after a fault, and logs how long it takes to reach each member.
func (f *replicaFleet) delivers(fault string, through *testbed.Hub) {
	f.t.Helper()
	began := time.Now()
	f.probes++
	testbed.Eventually(f.t, func() error {
		_, err := through.TryApply(configMap("probe", fmt.Sprintf(`"n": "%d"`, f.probes)))
		return err
	})
	var delays []time.Duration
	for _, m := range f.members() {
		m.Await("configmap/probe", "data.n", f.probes)
		delays = append(delays, time.Since(began).Round(100*time.Millisecond))
	}
	f.t.Logf("%s: a change has reached the push member after %s, and the pull member too after %s", fault, delays[0], delays[1])
}

// agentAt checks which replica the agent has dialled last.
func (f *replicaFleet) agentAt(h *testbed.Hub) testbed.Check {
	return func() error {
		log := f.pull.Agent.Process().Log()
		last, _, _ := strings.Cut(log[max(0, strings.LastIndex(log, "Connected")):], "\n")
		if !strings.Contains(last, h.Address) {
			return fmt.Errorf("the agent is not at %s: %s", h.Address, last)
		}
		return nil
	}
}

// reachesPull checks that a replica's proxy and fleet view lead to the member that pulls.
func (f *replicaFleet) reachesPull(h *testbed.Hub) testbed.Check {
	return func() error {
		for _, path := range []string{
			"/apis/cluster.karmada.io/v1alpha1/clusters/pull/proxy/api/v1/namespaces/" + h.Namespace + "/configmaps/still",
			"/fleet/api/v1/namespaces/" + h.Namespace + "/configmaps/still@pull",
		} {
			if err := h.Client.CoreV1().RESTClient().Get().AbsPath(path).Do(f.t.Context()).Error(); err != nil {
				return fmt.Errorf("%s on %s: %w", path, h.Address, err)
			}
		}
		return nil
	}
}
