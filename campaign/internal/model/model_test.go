package model

import (
	"maps"
	"reflect"
	"testing"

	"atoll.dev/atoll/campaign/internal/history"
)

func worldAfter(seed uint64, steps int) (w *World, changes []Change) {
	w = New(seed, []string{"a", "b", "c", "d"})
	changes = []Change{w.Setup()}
	for range steps {
		changes = append(changes, w.Next())
	}
	return w, changes
}

func TestASeedFixesTheChanges(t *testing.T) {
	_, first := worldAfter(1, 500)
	if _, again := worldAfter(1, 500); !reflect.DeepEqual(first, again) {
		t.Error("one seed gave two series of changes")
	}
	if _, other := worldAfter(2, 500); reflect.DeepEqual(first, other) {
		t.Error("two seeds gave one series of changes")
	}
}

func TestSharesAddUpToTheirTotal(t *testing.T) {
	w, _ := worldAfter(1, 0)
	for range 1000 {
		w.Next()
		for _, a := range w.apps {
			var total int32
			for _, member := range w.targets(&a) {
				total += w.wishesOf(&a)[history.Place{Member: member, Key: a.key(a.resource, a.name)}].Replicas
			}
			if a.divided && total != a.replicas {
				t.Fatalf("the shares of %s add up to %d", &a, total)
			}
		}
	}
}

func TestASnapshotBringsItsWishesBack(t *testing.T) {
	w, _ := worldAfter(1, 200)
	snapshot, wishes := w.Snapshot(), w.Wishes()
	for range 200 {
		w.Next()
	}
	if maps.Equal(w.Wishes(), wishes) {
		t.Fatal("the wishes never changed")
	}
	if w.State = snapshot; !maps.Equal(w.Wishes(), wishes) {
		t.Errorf("these wishes differ: %v", Changed(wishes, w.Wishes()))
	}
}
