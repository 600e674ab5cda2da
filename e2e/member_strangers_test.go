package e2e

import (
	"flag"
	"fmt"
	"regexp"
	"strconv"
	"testing"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"atoll.dev/atoll/internal/testbed"
)

var strangerCount = flag.Int("strangers", 300, "how many Pods and ConfigMaps of its own the member has in TestTheHubKeepsNothingOfAMembersOwnObjects")

func TestTheHubKeepsNothingOfAMembersOwnObjects(t *testing.T) {
	t.Parallel()
	hub, m := testbed.NewHub(t), testbed.NewMember(t)
	m.Discard()
	m.CreateNamespace()
	// With a ConfigMap to deliver, the hub has cause to watch that kind.
	hub.Apply(propagation("maps", configMaps, "a"), configMap("flags", "colour: blue"))
	pods := *strangerCount / 2
	join := func() {
		hub.Join("a", m)
		hub.Await("cluster/a", "status.resourceSummary.allocating.pods", resource.NewQuantity(int64(pods), resource.DecimalSI).String())
		hub.Await("rb/flags-configmap", fullyApplied, "True")
	}
	unjoin := func() { hub.Atoll("unjoin", "a", "--purge") }
	// Fewer objects get more padding, so that keeping either kind would stand out from the heap's noise.
	padding := max(10<<10, 32<<20 / *strangerCount)
	const noise = 4 << 20
	settlesAt := func(what string, most int) {
		t.Helper()
		var heap int
		testbed.Eventually(t, func() error {
			if heap = liveHeap(t, hub); heap > most+noise {
				return fmt.Errorf("%s the heap has %d KiB, want about %d", what, heap>>10, most>>10)
			}
			return nil
		})
		t.Logf("%s the heap has %d KiB, against %d", what, heap>>10, most>>10)
	}

	// The first join loads what any member needs, and that stays.
	hub.Join("a", m)
	hub.Await("rb/flags-configmap", fullyApplied, "True")
	unjoin()
	alone := liveHeap(t, hub)

	writeStrangers(t, m, pods, 0)
	join()
	plain := liveHeap(t, hub)
	unjoin()

	writeStrangers(t, m, pods, padding)
	join()
	settlesAt("with the objects padded", plain)
	unjoin()
	settlesAt("after the unjoin", alone)
}

// writeStrangers creates so many Pods, and as many ConfigMaps. With a padding, it adds so many bytes to them instead.
func writeStrangers(t *testing.T, m *testbed.Member, each, padding int) {
	t.Helper()
	writes, ctx := errgroup.WithContext(t.Context())
	writes.SetLimit(32)
	client := m.Client.CoreV1()
	for i := range each {
		meta := metav1.ObjectMeta{Name: "own-" + strconv.Itoa(i)}
		pod := &corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app:1"}}}}
		settings := &corev1.ConfigMap{ObjectMeta: meta}
		writes.Go(func() (err error) {
			if padding == 0 {
				if _, err = client.Pods(m.Namespace).Create(ctx, pod, metav1.CreateOptions{}); err == nil {
					_, err = client.ConfigMaps(m.Namespace).Create(ctx, settings, metav1.CreateOptions{})
				}
				return err
			}
			// The hub packs what it keeps, so the padding must not compress.
			pod.Annotations, settings.Data = map[string]string{"padding": rand.String(padding)}, map[string]string{"padding": rand.String(padding)}
			if _, err = client.Pods(m.Namespace).Update(ctx, pod, metav1.UpdateOptions{}); err == nil {
				_, err = client.ConfigMaps(m.Namespace).Update(ctx, settings, metav1.UpdateOptions{})
			}
			return err
		})
	}
	if err := writes.Wait(); err != nil {
		t.Fatal(err)
	}
}

// liveHeap collects the hub's garbage twice, which also empties its pools.
func liveHeap(t *testing.T, hub *testbed.Hub) int {
	t.Helper()
	var profile []byte
	var err error
	for range 2 {
		profile, err = hub.Client.CoreV1().RESTClient().Get().AbsPath("/debug/pprof/heap").Param("gc", "1").Param("debug", "1").DoRaw(t.Context())
	}
	found := regexp.MustCompile(`# HeapAlloc = (\d+)`).FindSubmatch(profile)
	if found == nil {
		t.Fatalf("cannot read the hub's heap: %v", err)
	}
	bytes, _ := strconv.Atoi(string(found[1]))
	return bytes
}
