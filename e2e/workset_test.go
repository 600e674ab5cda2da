package e2e

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"atoll.dev/atoll/api/ocm"
	"atoll.dev/atoll/internal/testbed"
)

func TestSetFollowsItsPlacement(t *testing.T) {
	t.Parallel()
	f := testbed.Shared(t)
	feedback := workConfigs(workConfig("configmaps/flags", "feedbackRules: [{type: JSONPaths, jsonPaths: [{name: colour, path: .data.colour}]}]"))
	f.Hub.Apply(setOf("shop", "{name: p}", setFlags("blue"), feedback))
	f.Hub.Await("mwrs/shop", setVerified, "PlacementDecisionNotFound")
	f.Hub.Apply(setPlacement("p", setPredicate("a, b")))
	f.Hub.Await("placement/p", testbed.Condition("PlacementSatisfied", "reason"), "NoManagedClusterSetBindings")
	f.Hub.Apply(setBinding("default"))

	f.Hub.Await("mwrs/shop", setApplied, "True", setRolledOut, "True", "status.summary.available", 2)
	f.Hub.Await("placementdecision/p-decision-1", "status.decisions[*].clusterName", "a b")
	f.Hub.In("b").Await(setWork(f, "shop"), workApplied, "True", manifestFeedback(0, "colour", "string"), "blue")
	testbed.Now(t, f.A.Has("configmap/flags"), f.C.Lacks("configmap/flags"), f.Hub.In("c").Lacks(setWork(f, "shop")))
	if works := f.Hub.In("").List("manifestworks", ocm.SetLabel+"="+f.Namespace+".shop"); len(works) != 2 {
		t.Errorf("the set's label finds %d works, want 2", len(works))
	}
	if err := f.Hub.In("a").TryDelete(setWork(f, "shop"), metav1.DeleteOptions{}); err == nil || !strings.Contains(err.Error(), "change the set") {
		t.Errorf("deleting a set's work gives %v", err)
	}
	if status := f.Hub.Atoll("status", "mwrs/shop"); !strings.Contains(status, "a, b") || !strings.Contains(status, "colour=blue") {
		t.Errorf("atoll status does not show both clusters' feedback:\n%s", status)
	}
	if why := f.Hub.Atoll("why", "mwrs/shop"); !strings.Contains(why, "matches no predicate") {
		t.Errorf("atoll why does not say why c is left out:\n%s", why)
	}

	f.Hub.Apply(setPlacement("p", setPredicate("b, c")))
	testbed.Eventually(t, f.C.Has("configmap/flags"), f.A.Lacks("configmap/flags"), f.Hub.In("a").Lacks(setWork(f, "shop")))
	f.Hub.Delete("mwrs/shop")
	testbed.Eventually(t, f.Hub.Lacks("mwrs/shop"), f.B.Lacks("configmap/flags"), f.C.Lacks("configmap/flags"), f.Hub.In("b").Lacks(setWork(f, "shop")))
}

func TestSetKeepsWhatAnAbsenceWouldRemove(t *testing.T) {
	t.Parallel()
	f := testbed.Shared(t)
	one, two := f.Namespace+"-a", f.Namespace+"-b"
	set := func(colour string) string { return setOf("shop", "{name: p}", setFlags(colour)) }
	has := func(m *testbed.Member, colour string) testbed.Check {
		return m.Has("configmap/flags", "data.colour", colour)
	}
	f.Hub.Apply(setOfClusters(one, "a"), setOfClusters(two, "b"), setBinding(one), setBinding(two), setPlacement("p"), set("blue"))
	testbed.Eventually(t, has(f.A, "blue"), has(f.B, "blue"))
	uid := f.B.Get("configmap/flags").GetUID()

	// Nor does a cluster that is no longer bound get any change.
	f.Hub.Delete("mclsetbinding/" + two)
	f.Hub.In("b").Await(setWork(f, "shop"), testbed.Condition("Applied", "reason"), "Kept")
	f.Hub.Apply(set("green"))
	testbed.Eventually(t, has(f.A, "green"))

	f.Hub.Delete("placement/p")
	f.Hub.Await("mwrs/shop", setVerified, "PlacementDecisionNotFound")
	f.Hub.Apply(setPlacement("p", setPredicate("nowhere")), set("red"))
	f.Hub.Await("mwrs/shop", setVerified, "PlacementDecisionEmpty")
	testbed.Consistently(t, has(f.A, "green"), has(f.B, "blue"))

	f.Hub.Apply(setBinding(two), setPlacement("p", "clusterSets: ["+two+"]"))
	testbed.Eventually(t, f.B.Has("configmap/flags", "data.colour", "red", "metadata.uid", uid), f.A.Lacks("configmap/flags"))
}

func TestSetRollsOutByItsWorksConditions(t *testing.T) {
	t.Parallel()
	f := testbed.Shared(t)
	// A member's annotation says which colour has succeeded there, or that it has failed.
	rules := workConfigs(workConfig("configmaps/flags", `conditionRules: [
		{condition: Progressing, type: CEL, celExpressions: ["object.metadata.annotations.?result.orValue('') != object.data.colour"]},
		{condition: Degraded, type: CEL, celExpressions: ["object.metadata.annotations.?result.orValue('') == 'failed'"]}]`))
	set := func(colour string) string {
		return setOf("shop", "{name: p, rolloutStrategy: {type: Progressive, progressive: {maxConcurrency: 1, mandatoryDecisionGroups: [{groupName: canary}]}}}", setFlags(colour), rules)
	}
	has := func(m *testbed.Member, colour string) testbed.Check {
		return m.Has("configmap/flags", "data.colour", colour)
	}
	ends := func(m *testbed.Member, colour, result string) {
		testbed.Eventually(t, has(m, colour))
		m.Patch("configmap/flags", "{metadata: {annotations: {result: "+result+"}}}")
	}
	f.Hub.Apply(setBinding("global"), set("blue"), setPlacement("p",
		"decisionStrategy: {groupStrategy: {decisionGroups: [{groupName: canary, groupClusterSelector: {labelSelector: "+setNames("c")+"}}]}}"))

	f.Hub.Await("mwrs/shop", "status.summary.progressing", 1, "status.summary.total", 1, "status.summary.desiredTotal", 3)
	testbed.Now(t, f.A.Lacks("configmap/flags"), f.B.Lacks("configmap/flags"), f.Hub.In("a").Lacks(setWork(f, "shop")))
	ends(f.C, "blue", "blue")
	f.Hub.Await("mwrs/shop", "status.summary.total", 2)
	testbed.Now(t, f.B.Lacks("configmap/flags"))
	ends(f.A, "blue", "blue")
	ends(f.B, "blue", "blue")
	f.Hub.Await("mwrs/shop", setRolledOut, "True")

	f.Hub.Apply(set("green"))
	ends(f.C, "green", "failed")
	f.Hub.Await("mwrs/shop", "status.summary.degraded", 1, "status.summary.updated", 1, testbed.Condition("PlacementRolledOut", "message"), testbed.Containing("halted"))
	testbed.Now(t, has(f.A, "blue"), has(f.B, "blue"), f.Hub.In("a").Has(setWork(f, "shop"), workApplied, "True", testbed.Condition("Applied", "observedGeneration"), 1))
	if status := f.Hub.Atoll("rollout", "status", "mwrs/shop"); !strings.Contains(status, "canary") {
		t.Errorf("atoll rollout status does not name the stage:\n%s", status)
	}
	f.Hub.Atoll("rollout", "undo", "mwrs/shop")
	testbed.Eventually(t, has(f.C, "blue"))
	f.Hub.Atoll("rollout", "resume", "mwrs/shop")
	for _, m := range []*testbed.Member{f.C, f.A, f.B} {
		ends(m, "green", "green")
	}
	f.Hub.Await("mwrs/shop", setRolledOut, "True", setApplied, "True")
}
