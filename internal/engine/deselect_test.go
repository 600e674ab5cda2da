package engine

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/render"
	"atoll.dev/atoll/internal/schedule"
)

// prodFleet has the label env=prod on the named clusters.
func prodFleet(prod ...string) *fleet {
	f := &fleet{peers: map[string]peer{}}
	for _, name := range clusterNames {
		c := schedule.Cluster{Name: name, Serves: func(schema.GroupVersionKind) bool { return true }}
		if slices.Contains(prod, name) {
			c.Labels = map[string]string{"env": "prod"}
		}
		f.peers[name], f.clusters = peer{state: &member.State{Cluster: &cluster.Cluster{}, Probed: true}}, append(f.clusters, c)
	}
	return f
}

var inProd = policy.ClusterAffinity{LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"env": "prod"}}}

func decideGuarded(last *binding.Record, placement policy.Placement, f *fleet) *binding.Record {
	s := situation{rank: func(slot) int32 { return 0 }, last: last, fleet: f, now: time.Now(), guarded: true, intent: &Intent{
		Source:    binding.Source{Ref: cart},
		Rules:     binding.Rules{Claim: binding.Claim{Name: "p", ID: "1"}, Placement: placement},
		Manifests: []*render.Manifest{{Ref: cart, Rules: kind.Of(cart.GroupKind())}},
		Workload:  kind.Workload{Is: true, Replicas: 3},
	}}
	s.room.Free = func(string) int32 { return 10 }
	return s.decide().record
}

func TestUndoingAChangeBringsBackTheChoiceAndHoldsNothing(t *testing.T) {
	one := []policy.SpreadConstraint{{SpreadByField: policy.SpreadByCluster, MinGroups: 1, MaxGroups: 1}}
	for name, placement := range map[string]policy.Placement{
		"every cluster that matches": {ClusterAffinity: &inProd},
		"one of several":             {ClusterAffinity: &inProd, SpreadConstraints: one},
		"the first of two affinities": {ClusterAffinities: []policy.ClusterAffinityTerm{
			{AffinityName: "prod", ClusterAffinity: inProd}, {AffinityName: "spare", ClusterAffinity: policy.ClusterAffinity{ClusterNames: []string{"c"}}},
		}},
	} {
		changed, restored := prodFleet("b"), prodFleet("a")
		if placement.SpreadConstraints != nil {
			restored = prodFleet("a", "b")
		} else if placement.ClusterAffinities != nil {
			changed = prodFleet()
		}
		first := decideGuarded(&binding.Record{}, placement, prodFleet("a"))
		held := decideGuarded(decideGuarded(first, placement, changed), placement, changed)
		if held.Wants("a") || len(marksOf(held)) != 1 {
			t.Fatalf("%s: the change leaves %+v", name, held)
		}
		undone := decideGuarded(held, placement, restored)
		if !slices.Equal(undone.Targets, first.Targets) || marksOf(undone) != nil || undone.Undo != nil {
			t.Errorf("%s: undoing the change leaves %+v", name, undone)
		}
	}
}

func TestAnEvictionIsNotHeldAndFreesNothingThatIs(t *testing.T) {
	placement, tainted := policy.Placement{ClusterAffinity: &inProd}, prodFleet("b")
	tainted.peers["a"].state.Taints, tainted.troubled = []corev1.Taint{{Key: "down", Effect: corev1.TaintEffectNoExecute}}, []string{"a"}
	first := decideGuarded(&binding.Record{}, placement, prodFleet("a", "b"))
	if c := decideGuarded(first, placement, tainted).Ledger.Find(cart.Key(), "a"); c.Deselected != nil {
		t.Errorf("an evicted copy is held: %+v", c)
	}
	held := decideGuarded(first, placement, prodFleet("b"))
	if c := decideGuarded(held, placement, tainted).Ledger.Find(cart.Key(), "a"); c.Deselected == nil || c.Evicted != nil {
		t.Errorf("a held copy has become an evicted one: %+v", c)
	}
}

func idleEngine(t *testing.T) *Engine {
	e, err := New(t.Context(), Options{Store: noStore{}})
	if err != nil {
		t.Fatal(err)
	}
	e.queue.Gather()
	return e
}

func inShop(name string) object.Ref {
	return object.Ref{Resource: cart.Resource, Namespace: "shop", Name: name}
}

// putCopy gives the engine a record with one copy, on cluster a.
func putCopy(e *Engine, name string, wanted bool, c binding.Copy, needs ...string) {
	ref := inShop(name)
	for _, need := range needs {
		c.Needs = append(c.Needs, inShop(need).Key())
	}
	c.Cluster = "a"
	record := &binding.Record{Source: binding.Source{Ref: ref}, Ledger: binding.Ledger{{Object: ref, Copies: []binding.Copy{c}}}}
	if wanted {
		record.Required = []string{"a"}
	}
	e.Wake(0, ref.Key())
	e.setRecord(ref.Key(), e.items[ref.Key()], record, nil)
}

func TestAForkRulesOnlyOnItsOwnMarks(t *testing.T) {
	e, began := idleEngine(t), time.Now()
	e.options.RemovalThreshold = 3
	putCopy(e, "earlier", false, binding.Copy{Deselected: &binding.Deselection{Since: began.Add(-time.Second)}})
	putCopy(e, "planned", false, binding.Copy{Deselected: &binding.Deselection{Since: began}})
	e.judge(began, began)
	if earlier, planned := e.items[inShop("earlier").Key()].rulings, e.items[inShop("planned").Key()].rulings; len(earlier) > 0 || len(planned) == 0 {
		t.Errorf("the rulings are %v on the live engine's mark, and %v on the fork's", earlier, planned)
	}
}

func TestADependencyCountsOnceAndOnlyIfItWouldLeave(t *testing.T) {
	e, held := idleEngine(t), binding.Copy{Deselected: &binding.Deselection{Since: time.Now(), Cause: "labels", Hold: "h"}}
	putCopy(e, "cart", false, held, "shared", "missing", "placed", "used")
	putCopy(e, "till", false, held, "shared")
	putCopy(e, "staying", true, binding.Copy{}, "used")
	putCopy(e, "shared", true, binding.Copy{Attached: true})
	putCopy(e, "used", true, binding.Copy{Attached: true})
	putCopy(e, "placed", true, binding.Copy{})
	if n := e.Holds()[0].Causes["labels"]; n != 3 {
		t.Errorf("two workloads and the one object that would follow them count as %d", n)
	}
}
