package occupancy

import (
	"flag"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/object"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

var (
	shop   = object.Key{Kind: "Namespace", Name: "shop"}
	config = object.Key{Kind: "ConfigMap", Namespace: "shop", Name: "config"}
	// groups has the naive test for each.
	groups = map[Group]func(*binding.Record, object.Ref, *binding.Copy) bool{
		{}: func(*binding.Record, object.Ref, *binding.Copy) bool { return true },
		In(shop): func(_ *binding.Record, ref object.Ref, c *binding.Copy) bool {
			return !c.Watched && ref.Namespace == shop.Name
		},
		Needing(config): func(_ *binding.Record, _ object.Ref, c *binding.Copy) bool { return !c.Watched && len(c.Needs) > 0 },
		WorkloadsOf("p"): func(r *binding.Record, _ object.Ref, c *binding.Copy) bool {
			return !c.Watched && r.Runs && c.Policy == "p"
		},
	}
)

func drawRecord(t *rapid.T) *binding.Record {
	r := &binding.Record{Generation: rapid.Int64Range(0, 2).Draw(t, "decision")}
	r.Runs = r.Generation == 1
	ref := object.Ref{Namespace: rapid.SampledFrom([]string{"shop", "bank"}).Draw(t, "namespace"), Name: "cart"}
	r.Ledger = r.Ledger.Enter(ref, rapid.SliceOf(rapid.SampledFrom([]string{"a", "b"})).Draw(t, "clusters"))
	for _, c := range r.Copies() {
		c.Watched, c.Policy = rapid.Bool().Draw(t, "watched"), rapid.StringMatching("[pq]?").Draw(t, "policy")
		c.Needs = rapid.SliceOfN(rapid.Just(config), 0, 1).Draw(t, "needs")
	}
	return rapid.SampledFrom([]*binding.Record{r, r, nil}).Draw(t, "record")
}

func TestTheIndexSaysWhatTheLedgersDoAndWakesWhoWaits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x, records := New(), make([]*binding.Record, 3)
		has := func(group Group) (found bool) {
			for _, r := range records {
				for ref, c := range r.Copies() {
					found = found || c.Cluster == "a" && groups[group](r, ref, c)
				}
			}
			return found
		}
		for range 12 {
			i, next := rapid.IntRange(0, len(records)-1).Draw(t, "source"), drawRecord(t)
			waits := x.Await("a", Needing(config), config)
			woken := x.Update(records[i], next, binding.Changes(records[i], next))
			if records[i] = next; waits && !has(Needing(config)) && !slices.Contains(woken, config) {
				t.Fatal("the last user has left, and nobody was woken")
			}
			for group := range groups {
				if x.Has("a", group) != has(group) {
					t.Fatalf("the ledgers say %t of %+v", has(group), group)
				}
			}
		}
		for _, r := range records {
			x.Update(r, nil, binding.Changes(r, nil))
		}
		if x.Total()+len(x.counts)+len(x.waiters) != 0 {
			t.Fatalf("without records, the index has %+v", x)
		}
	})
}
