package cli

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"atoll.dev/atoll/api/atoll/v1alpha1"
)

func TestDrainTellsWhatMovesFromWhatStays(t *testing.T) {
	report := reportDrain("a", fromYAML[[]v1alpha1.PlacementSummary](t, `
- summary: {source: {name: elsewhere}, copies: [{clusters: [b], stays: true}]}
- summary: {source: {name: automatic}, everywhere: true, copies: [{clusters: [a, b], applied: true}]}
- summary: {source: {name: unnoticed}, copies: [{clusters: [b], stays: true}, {clusters: [a], applied: true}]}
- summary: {source: {name: leaving}, copies: [{clusters: [a], leaving: true, message: the copy stays until b is healthy}]}
- summary: {source: {name: volume}, neededBy: [{kind: StatefulSet, name: db}], copies: [{clusters: [a]}]}
- summary: {source: {name: flags}, neededBy: [{kind: Deployment, name: db}], copies: [{clusters: [a]}]}
- summary: {source: {name: sibling}, copies: [{clusters: [a], leaving: true, reason: KeptForWorkload, message: kept for db}]}
- summary: {source: {kind: StatefulSet, name: db}, copies: [{clusters: [a], applied: true, stays: true, message: is drained but has claims}]}
- summary: {source: {name: pinned}, problem: "a: nothing else fits", copies: [{clusters: [a], applied: true, stays: true}]}
- summary: {source: {name: never}, copies: [{clusters: [a], leaving: true, reason: KeptForGood, message: purgeMode is Never}]}
`))
	var moving, staying []string
	for _, left := range report.moving {
		moving = append(moving, left.Name)
	}
	for _, left := range report.staying {
		staying = append(staying, left.Name+": "+left.why)
	}
	want := [][]string{{"unnoticed", "leaving", "flags"}, {
		"db: a is drained but has claims", "pinned: a: nothing else fits", "never: purgeMode is Never", "volume: StatefulSet db needs it", "sibling: kept for db",
	}}
	if diff := cmp.Diff(want, [][]string{moving, staying}); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestDrainSaysHowFarEachMoveHasCome(t *testing.T) {
	report := reportDrain("a", fromYAML[[]v1alpha1.PlacementSummary](t, `
- summary: {source: {name: unnoticed}, copies: [{clusters: [a], applied: true}]}
- summary: {source: {name: arriving}, copies: [{clusters: [a], reason: UnderWay}]}
- summary: {source: {name: leaving}, problem: "b: refused", copies: [{clusters: [a], leaving: true, reason: UnderWay}]}
`))
	var said []string
	for _, left := range report.moving {
		said = append(said, left.why)
	}
	want := []string{"the hub has not begun to move it", "delivery is under way", "removal is under way"}
	if diff := cmp.Diff(want, said); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
