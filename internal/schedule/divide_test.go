package schedule

import (
	"math"
	"testing"
)

func TestKarmadasDivisions(t *testing.T) {
	runCases(t, []testCase{
		{name: "Duplicated", fleet: "a b", n: 3, want: "a3 b3", says: []string{"Chosen: a gets the full count of 3 replicas"}},
		{name: "static weights leave an unlisted cluster out", placement: weighted("a1 b2"), n: 10, want: "a3 b7",
			says: []string{"Chosen: b gets 7 of 10 replicas: its weight is 2", "NoWeight: c is not in staticWeightList"}},
		{name: "a tie goes to the cluster with fewer", placement: weighted("a1 b3"), n: 6, want: "a2 b4"},
		{name: "no list, with an even seed", placement: equally, n: 4, request: Request{Seed: evenSeed}, want: "a2 b1 c1"},
		{name: "no list, with an odd seed", placement: equally, n: 4, request: Request{Seed: oddSeed}, want: "a1 b1 c2"},
		{name: "dynamic, new", placement: byFree, free: "a18 b12 c6", n: 7, want: "a4 b2 c1"},
		{name: "dynamic, scaled up", placement: byFree, last: "a4 b2", free: "a2 b10 c8", n: 12, want: "a5 b5 c2",
			says: []string{"Chosen: a gets 5 of 12 replicas: it had 4, and room for 2 more", "Chosen: c gets 2 of 12 replicas: it had room for 8"}},
		{name: "dynamic, scaled down", placement: byFree, last: "a6 b4 c2", n: 5, want: "a2 b2 c1"},
		{name: "Aggregated, new", placement: packed, free: "a10 b8 c6", n: 12, want: "a7 b5",
			says: []string{"NoShare: c gets none of 12 replicas: it had room for 6; fewer clusters will do"}},
		{name: "dynamic, rebalanced", placement: byFree, last: "a6 b4 c2", free: "a2 b10 c8", n: 12, request: Request{Rebalance: true}, want: "a3 b5 c4"},
		{name: "dynamic, overflowing", placement: byFree + overflows, free: "a8 b10 c5", n: 12, want: "a8 b3 c1",
			says: []string{"Chosen: b gets 3 of 12 replicas: it had room for 10; it is in the overflow burst"}},
	})
}

func TestDivision(t *testing.T) {
	changed, whole := Request{Changed: true}, Request{Indivisible: true}
	runCases(t, []testCase{
		{name: "a list that matches no candidate does not fit", placement: weighted("z1"), last: "a2", n: 2, request: changed, want: "a2", noFit: NoClusterFit},
		{name: "the largest matching weight counts", placement: weighted("a1 b1 a3 a2"), n: 8, want: "a6 b2"},
		{name: "the largest count", placement: weighted("a1 b1 c2"), n: math.MaxInt32, want: "a536870912 b536870912 c1073741823"},
		{name: "room that adds up to more than the largest count", placement: byFree, free: "a2147483647 b2147483647", last: "a2", n: math.MaxInt32, want: "a1073741825 b1073741822"},
		{name: "too little room places nothing", placement: byFree, free: "a2 b2", last: "a1", n: 6, want: "a1",
			noFit: "Unschedulable: the clusters have room for 5 of 6 replicas", says: []string{"NoFit: a matches the placement, and has room for 3 replicas"}},
		{name: "Aggregated grows where it is", placement: packed, free: "a3 b50", last: "a2", n: 5, want: "a5"},
		{name: "Aggregated shrinks to the largest", placement: packed, last: "a2 b6 c4", n: 5, want: "b5"},

		{name: "a cluster that joins gets nothing", placement: equally, last: "a3 b3", n: 6, want: "a3 b3",
			says: []string{"Chosen: a keeps its 3 of 6 replicas: its weight is 1", "NoShare: c is not needed: replicas that are placed do not move by themselves"}},
		{name: "a cluster that stops matching keeps its share", placement: equally + "clusterAffinity: {labelSelector: {matchLabels: {env: prod}}}", fleet: "a b:env=prod",
			last: "a3 b3", n: 6, want: "a3 b3", says: []string{"Chosen: a keeps its 3 of 6 replicas until the next division, though it does not match the labels env=prod"}},
		{name: "an edit divides static weights afresh", placement: equally, last: "a3 b3", n: 6, request: changed, want: "a2 b2 c2"},
		{name: "an edit leaves dynamic shares that still fit", placement: byFree, free: "c90", last: "a3 b3", n: 6, request: changed, want: "a3 b3"},
		{name: "the share of a cluster that is gone goes to the others", placement: byFree, free: "a1 b9", last: "a3 z3", n: 6, want: "a3 b3"},

		{name: "evicted replicas go to the others", placement: equally, last: "a3 b3", n: 6, request: evicting("b"), want: "a3 c3", says: []string{"Evicted: b is drained"}},
		{name: "the only cluster is not left", placement: weighted("a1"), last: "a6", n: 6, request: evicting("a"), want: "a6", noFit: NoClusterFit},
		{name: "nor is a cluster whose replicas have no room", placement: packed, free: "a1 b9 c1", last: "a3 b3", n: 6, request: evicting("b"), want: "a3 b3", noFit: Unschedulable},

		{name: "stuck replicas move, whatever the estimate says", placement: byFree, free: "a50 b2", last: "a4 b2", n: 6, request: stuck("a2"), want: "a2 b4",
			says: []string{"Chosen: a gets 2 of 6 replicas: it had 4, and cannot schedule 2"}},
		{name: "stuck replicas stay without room elsewhere", placement: packed, free: "a50 b1", last: "a4 b2", n: 6, request: stuck("a2"), want: "a4 b2",
			says: []string{"Chosen: a keeps its 4 of 6 replicas; it cannot schedule 2, and they fit nowhere else"}},
		{name: "stuck replicas stay under static weights", placement: equally, free: "b9", last: "a4 b2", n: 6, request: stuck("a2"), want: "a4 b2"},

		{name: "an indivisible count goes to the heaviest", placement: weighted("a2 b3 c2"), n: 7, request: whole, want: "b7",
			says: []string{"Spread: a is not needed: the replicas cannot be divided"}},
		{name: "an indivisible count stays where it has room", placement: byFree, free: "a2 b50", last: "a3", n: 5, request: whole, want: "a5"},
		{name: "an indivisible count needs room in one cluster", placement: byFree, free: "a4 b4", n: 5, request: whole, noFit: "Unschedulable: no cluster has room for all 5"},
		{name: "an indivisible count can be duplicated", n: 5, request: whole, want: "a5 b5 c5"},
	})
}

func TestZeroReplicas(t *testing.T) {
	runCases(t, []testCase{
		{name: "static weights keep their clusters and add none", placement: equally, last: "a2 b2", want: "a0 b0"},
		{name: "so do dynamic weights", placement: byFree, free: "c9", last: "a2 b2", want: "a0 b0"},
		{name: "so does Aggregated", placement: packed, free: "c9", last: "a2 b2", want: "a0 b0"},
		{name: "a cluster that joins later gets nothing", placement: equally, last: "a0 b0", want: "a0 b0"},
		{name: "an edit drops clusters and adds none", placement: weighted("b1 c1"), last: "a0 b0", request: Request{Changed: true}, want: "b0"},
		{name: "unless it drops them all", placement: weighted("c1"), last: "a0 b0", request: Request{Changed: true}, want: "c0"},
		{name: "an evicted cluster is left", placement: equally, last: "a0 b0", request: evicting("a"), want: "b0"},
		{name: "a new object goes to each cluster with a weight", placement: weighted("a1 c9"), want: "a0 c0"},
		{name: "to no overflow", placement: byFree + overflows, free: "b9", want: "a0"},
		{name: "to one cluster under Aggregated", placement: packed, free: "a1 b9", want: "b0"},
		{name: "or to as many as minGroups asks", placement: packed + spreadBy("cluster 2 0"), free: "a1 b9 c5", want: "b0 c0"},
		{name: "scaling up is a first placement", placement: equally, fleet: "a:cordoned b c", last: "a0 b0", n: 4, want: "b2 c2"},
	})
}

func TestOrderedAffinities(t *testing.T) {
	runCases(t, []testCase{
		{name: "the first that fits is in force", placement: twoTerms, n: 1, want: "a1", term: "main",
			says: []string{"OtherAffinity: b is in the affinity backup, which is not in force"}},
		{name: "a lack of room moves on", placement: byFree + twoTerms, free: "a1 b4 c4", last: "a3", lastTerm: "main", n: 6, want: "b3 c3", term: "backup",
			says: []string{"OtherAffinity: a is in the affinity main, where the clusters have room for 4 of 6 replicas"}},
		{name: "so does an eviction", placement: twoTerms, last: "a1", lastTerm: "main", n: 1, request: evicting("a"), want: "b1 c1", term: "backup"},
		{name: "nothing moves back", placement: twoTerms, last: "b1", lastTerm: "backup", n: 1, request: Request{Changed: true}, want: "b1 c1", term: "backup"},
		{name: "not even to fit", placement: twoTerms, fleet: "a", last: "b1", lastTerm: "backup", n: 1, term: "backup",
			noFit: "NoClusterFit: in the affinity backup, no cluster fits the placement; only a rebalance returns to an earlier affinity"},
		{name: "but a rebalance", placement: twoTerms, last: "b1", lastTerm: "backup", n: 1, request: Request{Rebalance: true}, want: "a1", term: "main"},
		{name: "or the removal of the term", placement: equally + twoTerms, last: "b1", lastTerm: "old", n: 1, want: "a1", term: "main"},
		{name: "the first failure is reported", placement: byFree + twoTerms, fleet: "a", free: "a1", n: 2, noFit: "Unschedulable: in the affinity main,"},
		{name: "scaling down empties the overflow first", placement: byFree + overflows, last: "a8 b3 c1", lastTerm: "main", n: 9, want: "a8 b1"},
		{name: "an overflow has its limits too", placement: packed + overflows, free: "a1 b1 c1", n: 4, noFit: Unschedulable},
	})
}

func TestOnlyAWorkloadIsDividedOrOverflows(t *testing.T) {
	for text, want := range map[string]string{weighted("a1"): "a0 b0 c0", byFree + overflows: "a0"} {
		if got := format(Decide(Request{Placement: placement(t, text)}, fleetOf("a b c"), Last{}).Targets); got != want {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
}

func TestOnlyTheTermInForceCountsAsAnEdit(t *testing.T) {
	before, after := placement(t, twoTerms), placement(t, twoTerms)
	after.ClusterAffinities[1].ClusterNames = []string{"c"}
	if Differs(before, after, "main") || !Differs(before, after, "backup") || !Differs(before, placement(t, twoTerms+equally), "main") {
		t.Error("an edit was misjudged")
	}
}

func TestScalingByOneMovesOneReplica(t *testing.T) {
	req, fleet := Request{Placement: placement(t, weighted("a9 b5 c2")), Workload: true}, fleetOf("a b c")
	var last Last
	for step := int32(1); step < 80; step++ {
		req.Replicas = min(step, 80-step)
		d := Decide(req, fleet, last)
		var total, moved int32
		before, after := byName(last.Targets), byName(d.Targets)
		for _, c := range fleet {
			total += after[c.Name]
			moved += max(after[c.Name]-before[c.Name], before[c.Name]-after[c.Name])
		}
		if total != req.Replicas || moved != 1 {
			t.Fatalf("scaling to %d went from %s to %s", req.Replicas, format(last.Targets), format(d.Targets))
		}
		last.Targets = d.Targets
		// A hub that has just started has only the stored decision, and has seen no member ready.
		if again := Decide(req, fleetOf("a:cordoned b:cordoned c:cordoned"), last); format(again.Targets) != format(d.Targets) {
			t.Fatalf("deciding again went from %s to %s", format(d.Targets), format(again.Targets))
		}
	}
}
