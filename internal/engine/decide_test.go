package engine

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/render"
	"atoll.dev/atoll/internal/schedule"
)

var (
	clusterNames = []string{"a", "b", "c"}
	cart         = object.Ref{Resource: object.Resource{Group: "apps", Version: "v1", Kind: "Deployment"}, Namespace: "shop", Name: "cart"}
)

func drawFleet(t *rapid.T) *fleet {
	f := &fleet{peers: map[string]peer{}}
	for _, name := range clusterNames {
		state := &member.State{Cluster: &cluster.Cluster{}, Probed: true}
		if rapid.IntRange(0, 4).Draw(t, "taint") == 0 {
			state.Taints, f.troubled = []corev1.Taint{{Key: "broken", Effect: corev1.TaintEffectNoExecute}}, append(f.troubled, name)
		}
		f.peers[name] = peer{state: state}
		f.clusters = append(f.clusters, schedule.Cluster{Name: name, Taints: state.Taints, Serves: func(schema.GroupVersionKind) bool { return true }})
	}
	return f
}

func drawIntent(t *rapid.T) *Intent {
	weights := &policy.WeightPreference{}
	for _, name := range rapid.SliceOfDistinct(rapid.SampledFrom([]string{"a", "b", "c", "typo"}), rapid.ID).Draw(t, "clusters") {
		weights.StaticWeightList = append(weights.StaticWeightList, policy.StaticWeight{
			TargetCluster: policy.ClusterAffinity{ClusterNames: []string{name}}, Weight: rapid.Int64Range(1, 3).Draw(t, "weight"),
		})
	}
	return &Intent{
		Source:    binding.Source{Ref: cart},
		Rules:     binding.Rules{Placement: policy.Placement{ReplicaScheduling: &policy.ReplicaScheduling{WeightPreference: weights}}},
		Manifests: []*render.Manifest{{Ref: cart, Rules: kind.Of(cart.GroupKind())}},
		Workload:  kind.Workload{Is: true, Replicas: rapid.Int32Range(1, 12).Draw(t, "replicas")},
	}
}

func anyRose(last, next *binding.Record) bool {
	return slices.ContainsFunc(next.Targets, func(target schedule.Target) bool {
		before, _ := last.Target(target.Name)
		return target.Replicas > before.Replicas
	})
}

// Until members report their copies healthy or gone, no series of edits and taints may take a copy off
// the ledger, or take replicas from one cluster in order to give them to another.
func TestDecisionsAloneNeverShrinkAWorkload(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		record := &binding.Record{}
		for range 6 {
			s := situation{rank: func(slot) int32 { return 0 }, last: record, intent: drawIntent(t), fleet: drawFleet(t), now: time.Now()}
			spec := policy.PropagationSpec{Placement: s.intent.Rules.Placement}
			spec.Default("shop")
			s.intent.Rules.Placement = spec.Placement
			d := s.decide()
			next := d.record

			for _, before := range record.Ledger.All() {
				after := next.Ledger.Find(cart.Key(), before.Cluster)
				if after == nil {
					t.Fatalf("%s left the ledger unconfirmed", before.Cluster)
				} else if after.Replicas < min(before.Replicas, next.Replicas) && anyRose(record, next) {
					t.Fatalf("%s shrank from %d to %d while others were to grow", before.Cluster, before.Replicas, after.Replicas)
				}
			}
			for _, target := range next.Targets {
				if c := next.Ledger.Find(cart.Key(), target.Name); c == nil || c.Replicas < target.Replicas {
					t.Fatalf("%s is to run %d replicas, and the ledger has %+v", target.Name, target.Replicas, c)
				}
			}
			if d.Reason != "" && !cmp.Equal(next.Targets, record.Targets) {
				t.Fatalf("nothing fits, yet the targets went from %v to %v", record.Targets, next.Targets)
			}

			s.last = next
			if diff := cmp.Diff(next, s.decide().record); diff != "" {
				t.Fatalf("deciding again changed the record:\n%s", diff)
			}
			record = next
			// A copy's UID may never have been stored.
			for _, c := range record.Ledger.All() {
				c.UID = rapid.SampledFrom([]types.UID{"", "delivered"}).Draw(t, "uid")
			}
		}
	})
}
