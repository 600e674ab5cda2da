package relay

import (
	"context"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
)

// leaderAt starts a hub's side that keeps calling, whatever it is told, until the test ends.
func leaderAt(t *testing.T, k *Keeper, epoch Epoch) *StandIn {
	s := NewStandIn(deliver.Options{Mark: "m", Changed: func(object.Key) {}}, "uid", epoch, func(context.Context) (net.Conn, error) {
		near, far := net.Pipe()
		go k.Serve(t.Context(), far) //nolint:errcheck // The hub's side shows how it ended.
		return near, nil
	})
	s.Connect(mirror.Client{})
	t.Cleanup(func() { s.Disconnect("has stopped"); time.Sleep(time.Second) })
	return s
}

func TestALaterLeaderCutsTheLastOffAndKeepsItsOrders(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := idleKeeper(t)
		first := leaderAt(t, k, Epoch{Term: 1})
		first.Set(wantOf("early", "1"), deliver.Past{}, queue.Routine)
		expectStored(t, k, map[string]types.UID{"early": ""})

		leaderAt(t, k, Epoch{Term: 2}).Set(wantOf("new", "1"), deliver.Past{}, queue.Routine)
		time.Sleep(5 * time.Second)
		first.Set(wantOf("late", "1"), deliver.Past{}, queue.Routine)
		expectStored(t, k, map[string]types.UID{"early": "", "new": ""})
		if _, report := first.Report(wantOf("late", "1").Key()); report.Message != whySuperseded || !first.Agent().Refuses {
			t.Errorf("the replaced leader reports %+v", report)
		}
	})
}

func TestARestoreOutranksAnyTermAndOutlastsTheAgent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := idleKeeper(t)
		restored := leaderAt(t, k, Epoch{Restore: 7, Term: 1})
		time.Sleep(time.Second)
		restored.Disconnect("is down")

		restarted, err := NewKeeper(mirror.Client{}, k.store)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { restarted.stop() })
		old := leaderAt(t, restarted, Epoch{Term: 99})
		old.Set(wantOf("flags", "1"), deliver.Past{}, queue.Routine)
		expectStored(t, restarted, nil)
		if !old.Agent().Refuses || !restarted.Follows(0) || restarted.Follows(7) {
			t.Errorf("the agent answered the old hub with %+v", old.Agent())
		}
	})
}
