package computed

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/kind"
)

// running is a healthy copy of three replicas, with some edits.
func running(cluster string, edit func(*engine.Copy)) engine.Copy {
	c := engine.Copy{
		Cluster: cluster, Entry: &binding.Copy{Replicas: 3},
		Report: deliver.Report{Phase: deliver.Done, Present: true, Seen: kind.Observation{Healthy: true}},
	}
	edit(&c)
	return c
}

func TestCopiesAreGroupedGravestFirst(t *testing.T) {
	hold := func(action deliver.Action, why string) func(*engine.Copy) {
		return func(c *engine.Copy) { c.Want.Action, c.Want.Hold, c.Phase, c.Message = action, why, deliver.Stuck, why }
	}
	got := groups([]engine.Copy{
		running("a", func(*engine.Copy) {}),
		running("b", func(c *engine.Copy) { c.Behind = true }),
		running("c", hold(deliver.Delete, "kept")),
		running("d", func(c *engine.Copy) { c.Phase = deliver.Working }),
		running("e", func(c *engine.Copy) { hold(deliver.Apply, atoll.Paused)(c); c.Reason = deliver.Paused }),
		running("f", func(c *engine.Copy) {
			c.Want.Action, c.Entry.Deselected = deliver.Delete, &binding.Deselection{Hold: "h"}
		}),
		running("g", func(c *engine.Copy) {
			c.Behind, c.Seen = true, kind.Observation{Status: `{"readyReplicas":1,"updatedReplicas":2}`}
		}),
		running("h", func(c *engine.Copy) { c.Away, c.Present = true, false }),
		running("i", hold(deliver.Apply, "an override failed")),
		running("j", func(*engine.Copy) {}),
		running("k", func(c *engine.Copy) { c.Seen.Replicas = 7 }),
		running("l", func(c *engine.Copy) { c.Remark.Stays = true }),
	})
	want := []v1alpha1.CopyGroup{
		{State: v1alpha1.CopyStuck, Replicas: 3, Ready: 3, Message: "an override failed", Clusters: []string{"i"}},
		{State: v1alpha1.CopyUnreachable, Applied: true, Replicas: 3, Clusters: []string{"h"}},
		{State: v1alpha1.CopyUnhealthy, Reason: v1alpha1.ReasonBehind, Replicas: 3, Ready: 1, Message: "has updated 2 of its 3 replicas", Clusters: []string{"g"}},
		{State: v1alpha1.CopyHeld, Leaving: true, Reason: v1alpha1.ReasonUnderWay, Replicas: 3, Ready: 3, Clusters: []string{"f"}},
		{State: v1alpha1.CopyWaiting, Reason: v1alpha1.ReasonPaused, Replicas: 3, Ready: 3, Message: atoll.Paused, Clusters: []string{"e"}},
		{State: v1alpha1.CopyUpdating, Reason: v1alpha1.ReasonUnderWay, Replicas: 3, Ready: 3, Clusters: []string{"d"}},
		{State: v1alpha1.CopyLeaving, Leaving: true, Replicas: 3, Ready: 3, Message: "kept", Clusters: []string{"c"}},
		{State: v1alpha1.CopyBehind, Reason: v1alpha1.ReasonBehind, Replicas: 3, Ready: 3, Clusters: []string{"b"}},
		{State: v1alpha1.CopyHealthy, Applied: true, Replicas: 3, Ready: 3, Clusters: []string{"a", "j"}},
		{State: v1alpha1.CopyHealthy, Applied: true, Replicas: 7, Ready: 7, Clusters: []string{"k"}},
		{State: v1alpha1.CopyHealthy, Applied: true, Stays: true, Replicas: 3, Ready: 3, Clusters: []string{"l"}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestManyWordingsMakeFewGroups(t *testing.T) {
	var copies []engine.Copy
	for i := range 1000 {
		copies = append(copies, running(fmt.Sprint(i), func(c *engine.Copy) { c.Phase, c.Message = deliver.Stuck, fmt.Sprint("refused by ", i) }))
	}
	got := groups(copies)
	if rest := got[len(got)-1]; len(got) != mostMessages+1 || rest.Message != "" || len(rest.Clusters) != len(copies)-mostMessages {
		t.Errorf("there are %d groups, and the last says %q of %d clusters", len(got), rest.Message, len(rest.Clusters))
	}
}
