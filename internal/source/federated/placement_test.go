package federated

import (
	"maps"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	api "atoll.dev/atoll/api/kubefed/federated"
	"atoll.dev/atoll/internal/phrase"
)

func regions() *fleet {
	leaving := joined("leaving", nil)
	leaving.Cluster.DeletionTimestamp = &metav1.Time{}
	return fleetOf(joined("c", map[string]string{"region": "us"}), joined("a", map[string]string{"region": "eu"}), joined("b", map[string]string{"region": "eu"}), leaving)
}

// told spells a verdict in one line.
func told(v verdict) string {
	parts := []string{strings.Join(v.clusters, " ")}
	if v.keep {
		parts = append(parts, "keep")
	}
	parts = append(parts, v.reason)
	if v.unknown != nil {
		parts = append(parts, "unknown "+strings.Join(v.unknown, " "))
	}
	if v.excluded != nil {
		parts = append(parts, "excluded "+strings.Join(v.excluded, " "))
	}
	return phrase.Join("; ", parts...)
}

const (
	all     = `{clusterSelector: {}}`
	europe  = `{clusterSelector: {matchLabels: {region: eu}}}`
	invalid = `clusterSelector: {matchExpressions: [{key: region, operator: Near}]}`
)

func TestAPlacementSelects(t *testing.T) {
	for name, c := range map[string]struct{ placement, want string }{
		"a list overrules the selector":       {`{clusters: [{name: c}], clusterSelector: {matchLabels: {region: eu}}}`, "c"},
		"even one that is invalid":            {`{clusters: [{name: c}], ` + invalid + `}`, "c"},
		"repeated names collapse":             {`{clusters: [{name: b}, {name: a}, {name: b}]}`, "a b"},
		"unknown names are reported":          {`{clusters: [{name: a}, {name: z}, {name: leaving}]}`, "a; unknown leaving z"},
		"only unknown names keep the copies":  {`{clusters: [{name: z}]}`, "keep; NoClusterFit; unknown z"},
		"an empty list selects nothing":       {`{clusters: [], clusterSelector: {}}`, ""},
		"no placement keeps the copies":       {`{}`, "keep; NoClusterFit"},
		"nulls are absent":                    {`{clusters: null, clusterSelector: null}`, "keep; NoClusterFit"},
		"an empty selector selects all":       {all, "a b c"},
		"so do empty labels":                  {`{clusters: null, clusterSelector: {matchLabels: {}}}`, "a b c"},
		"labels select":                       {europe, "a b"},
		"expressions select":                  {`{clusterSelector: {matchExpressions: [{key: region, operator: NotIn, values: [eu]}]}}`, "c"},
		"a selector without a match keeps":    {`{clusterSelector: {matchLabels: {region: moon}}}`, "keep; NoClusterFit"},
		"an invalid selector fails and keeps": {`{` + invalid + `}`, "keep; ComputePlacementFailed"},
	} {
		if got := told(place(parse[api.Placement](t, c.placement), unbounded, regions())); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestANamespaceBounds(t *testing.T) {
	of := func(placement string) bounds { return bounds{placement: parse[api.Placement](t, placement)} }
	for name, c := range map[string]struct {
		placement string
		bounds    bounds
		want      string
	}{
		"both intersect":                        {all, of(europe), "a b"},
		"a named cluster that is out is told":   {`{clusters: [{name: a}, {name: c}]}`, of(europe), "a; excluded c"},
		"an empty intersection keeps":           {`{clusters: [{name: c}]}`, of(europe), "keep; NoClusterFit; excluded c"},
		"a namespace that fits nothing keeps":   {all, of(`{clusters: [{name: z}]}`), "keep; NoClusterFit"},
		"its empty list removes":                {all, of(`{clusters: [], clusterSelector: {}}`), ""},
		"its error fails the whole":             {`{clusters: [{name: a}]}`, of(`{` + invalid + `}`), "keep; ComputePlacementFailed"},
		"a missing one keeps":                   {all, bounds{missing: true}, "keep; NamespaceNotFederated"},
		"but not against an empty list":         {`{clusters: []}`, bounds{missing: true}, "NamespaceNotFederated"},
		"a deleted one removes":                 {all, bounds{missing: true, deleted: true}, "NamespaceNotFederated"},
		"in limited scope a missing one is not": {europe, unbounded, "a b"},
	} {
		if got := told(place(parse[api.Placement](t, c.placement), c.bounds, regions())); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestSelectorOnlyMode(t *testing.T) {
	for name, c := range map[string]struct{ placement, namespace, want string }{
		"the object's list is ignored":         {`{clusters: [{name: c}], clusterSelector: {matchLabels: {region: eu}}}`, all, "a b"},
		"the namespace's selector counts":      {all, `{clusters: [{name: a}, {name: c}], clusterSelector: {matchLabels: {region: eu}}}`, "a"},
		"an object without a selector is told": {`{clusters: [{name: a}]}`, all, "keep; NoClusterFit"},
		"so is a namespace without one":        {all, `{clusters: [{name: a}]}`, "keep; NoClusterFit"},
	} {
		v := placeBySelectors(parse[api.Placement](t, c.placement), bounds{placement: parse[api.Placement](t, c.namespace)}, regions())
		if got := told(v); got != c.want || v.keep && !strings.Contains(v.message, "intersectWithClusterSelector") {
			t.Errorf("%s: got %q (%s), want %q", name, got, v.message, c.want)
		}
	}
}

func TestPlacementIsTheNaiveOne(t *testing.T) {
	names := rapid.SampledFrom([]string{"a", "b", "c", "d", "e"})
	pairs := rapid.MapOfN(rapid.SampledFrom([]string{"x", "y"}), rapid.SampledFrom([]string{"0", "1"}), 0, 2)
	placements := rapid.Custom(func(t *rapid.T) (p api.Placement) {
		if rapid.Bool().Draw(t, "listed") {
			p.Clusters = []api.ClusterReference{}
			for _, name := range rapid.SliceOfN(names, 0, 6).Draw(t, "names") {
				p.Clusters = append(p.Clusters, api.ClusterReference{Name: name})
			}
		}
		if rapid.Bool().Draw(t, "selecting") {
			p.ClusterSelector = &metav1.LabelSelector{MatchLabels: pairs.Draw(t, "terms")}
		}
		return p
	})
	admits := func(p api.Placement, name string, labels map[string]string) bool {
		if p.Clusters != nil || p.ClusterSelector == nil {
			return slices.Contains(p.Clusters, api.ClusterReference{Name: name})
		}
		for key, value := range p.ClusterSelector.MatchLabels {
			if labels[key] != value {
				return false
			}
		}
		return true
	}
	rapid.Check(t, func(t *rapid.T) {
		clusters, own, home := rapid.MapOf(names, pairs).Draw(t, "clusters"), placements.Draw(t, "own"), placements.Draw(t, "namespace")
		var want []string
		f := &fleet{}
		for _, name := range slices.Sorted(maps.Keys(clusters)) {
			if f = fleetOf(append(f.members, joined(name, clusters[name]))...); admits(own, name, clusters[name]) && admits(home, name, clusters[name]) {
				want = append(want, name)
			}
		}
		explicit := own.Clusters != nil && len(own.Clusters) == 0 || home.Clusters != nil && len(home.Clusters) == 0
		got := place(own, bounds{placement: home}, f)
		if !slices.Equal(got.clusters, want) || got.keep != (want == nil && !explicit) || want == nil && got.message == "" {
			t.Fatalf("got %+v, want %v", got, want)
		}
	})
}
