package binding

import (
	"flag"
	"os"
	"reflect"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

func drawLedger(t *rapid.T) (l Ledger) {
	for range rapid.IntRange(0, 6).Draw(t, "copies") {
		ref, cluster := object.Ref{Name: rapid.StringMatching("[x-z]").Draw(t, "object")}, rapid.StringMatching("[a-c]").Draw(t, "cluster")
		l = l.Enter(ref, []string{cluster})
		l.Find(ref.Key(), cluster).UID = types.UID(rapid.StringMatching("u?").Draw(t, "uid"))
	}
	return l
}

func TestChangesAreTheCopiesThatDiffer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		last, next := &Record{Ledger: drawLedger(t)}, &Record{Ledger: drawLedger(t), Generation: rapid.Int64Range(0, 1).Draw(t, "decisions")}
		var want, got [][2]*Copy
		for _, name := range []string{"x", "y", "z"} {
			for _, cluster := range []string{"a", "b", "c"} {
				a, b := last.Ledger.Find(object.Key{Name: name}, cluster), next.Ledger.Find(object.Key{Name: name}, cluster)
				if a != b && (next.Generation > 0 || !reflect.DeepEqual(a, b)) {
					want = append(want, [2]*Copy{a, b})
				}
			}
		}
		for _, pair := range Changes(last, next) {
			got = append(got, [2]*Copy{pair.Before.Copy, pair.After.Copy})
		}
		if !slices.Equal(got, want) || last.Ledger.Equal(next.Ledger) != reflect.DeepEqual(last.Ledger, next.Ledger) {
			t.Fatalf("from %+v to %+v the changes are %v, want %v", last.Ledger, next.Ledger, got, want)
		}
	})
}

// A field that Equal left out would change without being stored.
func TestEqualLooksAtEveryFieldOfACopy(t *testing.T) {
	full := Copy{
		Cluster: "a", UID: "u", Replicas: 1, Labels: map[string]string{"k": "v"}, Needs: []object.Key{{}}, Policy: "p", Attached: true, Keep: true,
		Orphan: true, Watched: true, Rank: 1, Unhealthy: time.Unix(1, 0), Evicted: &Eviction{}, Deselected: &Deselection{}, Final: &kind.Observation{},
	}
	for field := range reflect.TypeFor[Copy]().Fields() {
		other := full
		if reflect.ValueOf(&other).Elem().FieldByIndex(field.Index).SetZero(); full.Equal(&other) {
			t.Errorf("%s makes no difference", field.Name)
		}
	}
}
