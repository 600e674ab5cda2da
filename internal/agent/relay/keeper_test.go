package relay

import (
	"context"
	"errors"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"atoll.dev/atoll/internal/agent/state"
	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
)

// idleKeeper returns one that takes and stores orders, and never reaches for a member.
func idleKeeper(t *testing.T) *Keeper {
	t.Helper()
	store, err := state.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	if err := store.Unlock([]byte("key")); err != nil {
		t.Fatal(err)
	}
	k := &Keeper{store: store, changed: newBacklog(), stop: func() {}, service: service{Hub: hello{Mark: "m", Cluster: "uid"}}}
	k.start("m")
	k.working = true
	t.Cleanup(func() { k.stop() })
	return k
}

// hubFor starts a hub's side afresh, and returns it with the function that ends it.
func hubFor(t *testing.T, k *Keeper) (*StandIn, func()) {
	s := NewStandIn(deliver.Options{Mark: "m", Changed: func(object.Key) {}}, "uid", Epoch{}, func(context.Context) (net.Conn, error) {
		near, far := net.Pipe()
		go func() {
			if err := k.Serve(t.Context(), far); !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrClosedPipe) {
				t.Errorf("a call ended with %v", err)
			}
		}()
		return near, nil
	})
	s.Connect(mirror.Client{})
	return s, func() { s.Disconnect("has stopped"); time.Sleep(time.Second) }
}

// expectStored checks the names of the stored orders, and the UID that each has on record.
func expectStored(t *testing.T, k *Keeper, want map[string]types.UID) {
	t.Helper()
	time.Sleep(time.Second)
	orders, err := state.Read[*order](k.store, orderPrefix)
	if err != nil || len(orders) != len(want) {
		t.Fatalf("the store holds %v (%v), want %v", orders, err, want)
	}
	for _, o := range orders {
		if uid, wanted := want[o.Want.Name]; !wanted || o.Past.UID != uid {
			t.Errorf("%s is stored with the UID %q, want %v", o.Want.Name, o.Past.UID, want)
		}
	}
}

func TestOrdersThatTheHubDoesNotKnowAreGivenUpInTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := idleKeeper(t)
		first, stop := hubFor(t, k)
		for _, name := range []string{"known", "late", "unknown"} {
			first.Set(wantOf(name, "1"), deliver.Past{}, queue.Routine)
		}
		all := map[string]types.UID{"known": "", "late": "", "unknown": ""}
		expectStored(t, k, all)
		stop()

		restored, stop := hubFor(t, k)
		defer stop()
		time.Sleep(sweepAfter / 2)
		restored.Set(wantOf("known", "1"), deliver.Past{}, queue.Routine)
		expectStored(t, k, all)
		time.Sleep(sweepAfter)
		expectStored(t, k, map[string]types.UID{"known": ""})
		restored.Set(wantOf("late", "1"), deliver.Past{}, queue.Routine)
		expectStored(t, k, map[string]types.UID{"known": "", "late": ""})
	})
}

func TestANewOrderDoesNotUndoWhatTheAgentKnowsOfACopy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := idleKeeper(t)
		first, stop := hubFor(t, k)
		first.Set(wantOf("flags", "1"), deliver.Past{UID: "newer"}, queue.Routine)
		expectStored(t, k, map[string]types.UID{"flags": "newer"})
		stop()

		behind, stop := hubFor(t, k)
		defer stop()
		behind.Set(wantOf("flags", "2"), deliver.Past{UID: "older"}, queue.Routine)
		expectStored(t, k, map[string]types.UID{"flags": "newer"})
	})
}
