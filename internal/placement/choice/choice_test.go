package choice

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/api/ocm"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func specOf(t rapid.TB, text string, args ...any) *ocm.PlacementSpec {
	var p ocm.Placement
	if err := yaml.UnmarshalStrict(fmt.Appendf(nil, text, args...), &p.Spec); err != nil {
		t.Fatal(err)
	}
	p.Default()
	if errs := p.Validate(); len(errs) > 0 {
		t.Fatal(errs)
	}
	return &p.Spec
}

func bound(names ...string) map[string]Set {
	sets := map[string]Set{}
	for _, name := range names {
		sets[name] = SetOf(&clusterv1beta2.ManagedClusterSet{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	return sets
}

func sized(name string, cores int64) Cluster {
	return Cluster{Name: name, Allocatable: func() corev1.ResourceList {
		return corev1.ResourceList{corev1.ResourceCPU: *resource.NewQuantity(cores, resource.DecimalSI)}
	}}
}

func drawFleet(t *rapid.T) (fleet []Cluster) {
	for i := range rapid.IntRange(0, 12).Draw(t, "clusters") {
		c := sized(fmt.Sprintf("c%02d", i), rapid.Int64Range(1, 9).Draw(t, "cores"))
		c.Labels = labels.Set{"tier": oneOf(t, "x", "y", "z"), clusterv1beta2.ClusterSetLabel: oneOf(t, "", "red", "blue")}
		c.Claims = labels.Set{ocm.ClaimRegion: oneOf(t, "north", "south")}
		if effect := oneOf[corev1.TaintEffect](t, "", "", "NoExecute", "NoSchedule", "PreferNoSchedule"); effect != "" {
			c.Taints = []corev1.Taint{{Key: oneOf(t, "gpu", "old"), Effect: effect}}
		}
		fleet = append(fleet, c)
	}
	return fleet
}

func oneOf[T any](t *rapid.T, values ...T) T { return rapid.SampledFrom(values).Draw(t, "one") }

const picky = `
predicates:
- requiredClusterSelector: {labelSelector: {matchLabels: {tier: x}}}
- requiredClusterSelector:
    labelSelector: {matchLabels: {tier: z}}
    claimSelector: {matchExpressions: [{key: region.open-cluster-management.io, operator: In, values: [north]}]}
tolerations: [{key: gpu}]
clusterSets: [default, red]
`

func fitsPicky(c Cluster) bool {
	set := c.Labels[clusterv1beta2.ClusterSetLabel]
	matches := c.Labels["tier"] == "x" || c.Labels["tier"] == "z" && c.Claims[ocm.ClaimRegion] == "north"
	return set != "blue" && matches && (c.Taints == nil || c.Taints[0].Key == "gpu" || c.Taints[0].Effect == "PreferNoSchedule")
}

func TestChoosesTheBestOfThoseThatFit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		fleet, number := drawFleet(t), rapid.IntRange(0, 6).Draw(t, "number")
		d := Decide(Request{Clusters: fleet, Sets: bound("default", "red", "blue"), Spec: specOf(t,
			picky+"numberOfClusters: %d\nprioritizerPolicy: {configurations: [{scoreCoordinate: {builtIn: ResourceAllocatableCPU}}]}", number)})

		fit := slices.DeleteFunc(slices.Clone(fleet), func(c Cluster) bool { return !fitsPicky(c) })
		cores := func(c Cluster) int { return int(new(c.Allocatable()).Cpu().Value()) }
		slices.SortStableFunc(fit, func(a, b Cluster) int { return cores(b) - cores(a) })
		var want []string
		for _, c := range fit[:min(number, len(fit))] {
			want = append(want, c.Name)
		}
		slices.Sort(want)
		if !slices.Equal(d.Chosen, want) || (d.Reason == "") != (len(want) == number && number > 0) {
			t.Fatalf("chose %v (%s), want %v", d.Chosen, d.Reason, want)
		}
		for _, c := range fleet {
			if why := d.Why(c.Name); fitsPicky(c) && !d.Has(c.Name) && why.Field != FieldNumber || !fitsPicky(c) && why.Field == FieldNumber {
				t.Fatalf("%s: %v", c.Name, why)
			}
		}
	})
}

func TestOtherPlacementsAloneMoveNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := Request{Clusters: drawFleet(t), Sets: bound("default", "red"), Spec: specOf(t,
			"numberOfClusters: 2\nprioritizerPolicy: {configurations: [{scoreCoordinate: {builtIn: Steady}, weight: %d}]}", rapid.IntRange(-2, 2).Draw(t, "steady"))}
		first := Decide(r)
		r.Last, r.Usage = first.Memory, map[string]int{}
		for _, c := range r.Clusters {
			r.Usage[c.Name] = rapid.IntRange(0, 5).Draw(t, "usage")
		}
		if second := Decide(r); !second.Equal(&first.Memory) {
			t.Fatalf("went from %v to %v", first.Memory, second.Memory)
		}
	})
}

func TestAnAbsentSetDropsNoCluster(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all := []string{"default", "red", "blue"}
		r := Request{Clusters: drawFleet(t), Sets: bound(all...), Spec: specOf(t, picky)}
		first := Decide(r)
		r.Last = first.Memory
		for range 3 {
			r.Sets = bound(rapid.SliceOfDistinct(rapid.SampledFrom(all), rapid.ID).Draw(t, "sets")...)
			d := Decide(r)
			for _, c := range r.Clusters {
				isBound := slices.ContainsFunc(all, func(set string) bool { return r.Sets[set] != nil && r.Sets[set](&c) })
				if was := first.Has(c.Name); d.Has(c.Name) != (was && isBound) || d.Keeps(c.Name) != (was && !isBound) {
					t.Fatalf("%s: had %v, and now has %v", c.Name, first.Memory, d.Memory)
				}
			}
			r.Last = d.Memory
		}
	})
}

func TestGroupsDivideTheChosen(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		fleet, share := drawFleet(t), oneOf(t, "1", "3", `"2"`, "34%", "100%")
		d := Decide(Request{Clusters: fleet, Sets: bound("default", "red", "blue"), Spec: specOf(t, `
tolerations: [{operator: Exists}]
decisionStrategy: {groupStrategy: {clustersPerDecisionGroup: %s, decisionGroups: [
  {groupName: canary, groupClusterSelector: {labelSelector: {matchLabels: {tier: x}}}},
  {groupName: early, groupClusterSelector: {labelSelector: {matchExpressions: [{key: tier, operator: In, values: [x, z]}]}}}]}}`, share)})

		size := map[string]int{"1": 1, "3": 3, `"2"`: 2, "34%": (34*len(fleet) + 99) / 100, "100%": len(fleet)}[share]
		var want []Group
		for _, g := range [][2]string{{"x", "canary"}, {"z", "early"}, {"y", ""}} {
			for _, c := range fleet {
				if c.Labels["tier"] != g[0] {
					continue
				}
				if last := len(want) - 1; last < 0 || want[last].Name != g[1] || len(want[last].Clusters) == size {
					want = append(want, Group{Name: g[1]})
				}
				want[len(want)-1].Clusters = append(want[len(want)-1].Clusters, c.Name)
			}
		}
		if diff := cmp.Diff(want, d.Groups); diff != "" {
			t.Fatalf("(-want +got):\n%s", diff)
		}
	})
}

func TestWhoTakesTheOnePlace(t *testing.T) {
	const patient = "tolerations: [{key: cluster.open-cluster-management.io/unreachable, operator: Exists, effect: NoSelect, tolerationSeconds: %d}]"
	taint := func(key string, effect corev1.TaintEffect) []corev1.Taint {
		return []corev1.Taint{{Key: key, Effect: effect, TimeAdded: &metav1.Time{Time: noon.Add(-time.Minute)}}}
	}
	down := taint(cluster.TaintNotReady, corev1.TaintEffectNoSchedule)
	for name, c := range map[string]struct {
		spec, had, want string
		a               Cluster
		usage           map[string]int
		due             time.Duration
	}{
		"a tie goes by name":                     {want: "a"},
		"Steady keeps the last":                  {had: "b", want: "b"},
		"a weight of 0 turns Steady off":         {spec: "prioritizerPolicy: {configurations: [{scoreCoordinate: {builtIn: Steady}, weight: 0}]}", had: "b", want: "a"},
		"Balance avoids the busy":                {usage: map[string]int{"a": 1}, want: "b"},
		"Exact has no Balance":                   {spec: "prioritizerPolicy: {mode: Exact}", usage: map[string]int{"a": 1}, want: "a"},
		"a cluster that is down is not taken":    {a: Cluster{Taints: down}, want: "b"},
		"an outage alone moves nothing":          {a: Cluster{Taints: down}, had: "a", want: "a"},
		"a toleration bides its time":            {spec: fmt.Sprintf(patient, 90), a: Cluster{Taints: down}, had: "a", want: "a", due: 30 * time.Second},
		"and then gives the cluster up":          {spec: fmt.Sprintf(patient, 30), a: Cluster{Taints: down}, had: "a", want: "b"},
		"but not before the hub has looked anew": {spec: fmt.Sprintf(patient, 30), a: Cluster{Taints: down, Unprobed: true}, had: "a", want: "a"},
		"a cordon moves nothing":                 {a: Cluster{Taints: taint(cluster.TaintUnschedulable, corev1.TaintEffectNoSchedule)}, had: "a", want: "a"},
		"NoExecute does":                         {a: Cluster{Taints: taint("old", corev1.TaintEffectNoExecute)}, had: "a", want: "b"},
	} {
		c.a.Name = "a"
		d := Decide(Request{
			Spec: specOf(t, "numberOfClusters: 1\n%s", c.spec), Sets: bound("default"), Clusters: []Cluster{c.a, {Name: "b"}},
			Last: Memory{Through: map[string]string{c.had: "default"}}, Usage: c.usage, Now: noon,
		})
		if due := max(d.Due.Sub(noon), 0); !slices.Equal(d.Chosen, []string{c.want}) || due != c.due {
			t.Errorf("%s: chose %v for %v, want %s for %v", name, d.Chosen, due, c.want, c.due)
		}
	}
}
