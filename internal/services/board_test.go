package services

import (
	"context"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
	"atoll.dev/atoll/internal/services/plan"
)

func TestTheHubIsCutOffOnceItHasLostMostMembers(t *testing.T) {
	b, ctx := newBoard(), t.Context()
	expect := func(want bool, when string) {
		t.Helper()
		if got := b.view("c", types.NamespacedName{}, nil).outage.CutOff; got != want {
			t.Fatalf("cut off is %t when %s", got, when)
		}
	}
	for _, name := range []string{"a", "b", "c"} {
		b.setMember(name, &member.State{Cluster: &cluster.Cluster{}, Probed: true, Conn: &member.Conn{}}, true)
	}
	b.setMember("a", &member.State{Cluster: &cluster.Cluster{}, Probed: true, NotReadySince: time.Now()}, true)
	b.blind(ctx, "b", "forbidden")
	expect(false, "one member is down, and another has never shown its exports")

	b.list(ctx, "b", nil)
	b.blind(ctx, "b", "timeout")
	expect(true, "the second's watch has failed")

	b.list(ctx, "b", nil)
	expect(false, "it is back")
	if since := b.view("c", types.NamespacedName{}, map[string]plan.Memory{"a": {}}).outage.Since["a"]; !since.Equal(b.reconnected) {
		t.Errorf("the first's grace began at %v, and not afresh", since)
	}
}

func TestNewsOfAMemberWakesOnlyTheImportsThatItConcerns(t *testing.T) {
	b, ctx := newBoard(), t.Context()
	for _, name := range []string{"exporter", "former", "bystander", "importer"} {
		b.setMember(name, &member.State{Cluster: &cluster.Cluster{}, Probed: true, Conn: &member.Conn{}}, true)
	}
	cart, old := types.NamespacedName{Namespace: "shop", Name: "cart"}, types.NamespacedName{Namespace: "shop", Name: "old"}
	expect := func(when string, news func(), want ...object.Key) {
		t.Helper()
		q, last := queue.New(), object.Key{Kind: "Last"}
		b.listen(ctx, "importer", q, map[string][]object.Key{"former": {importKey(old)}})
		news()
		q.Add(queue.Backlog, last)
		var got []object.Key
		running, stop := context.WithCancel(ctx)
		defer stop()
		q.Run(running, 1, func(_ context.Context, key object.Key) time.Duration {
			if key == last {
				stop()
			} else {
				got = append(got, key)
			}
			return 0
		})
		if !slices.Equal(got, want) {
			t.Errorf("%v woke when %s, want %v", got, when, want)
		}
	}
	expect("one without exports is listed", func() { b.list(ctx, "bystander", nil) })
	expect("it leaves", func() { b.setMember("bystander", nil, false) })
	expect("one that is remembered cannot be listed", func() { b.blind(ctx, "former", "forbidden") }, importKey(old))
	expect("it is listed", func() { b.list(ctx, "former", nil) }, importKey(old))
	b.list(ctx, "exporter", sets.New(cart))
	expect("an exporter is lost", func() { b.blind(ctx, "exporter", "timeout") }, importKey(cart))
	expect("it leaves", func() { b.setMember("exporter", nil, false) }, importKey(cart))
	if left := b.services(); len(left) > 0 {
		t.Errorf("%v are still exported", left)
	}
}
