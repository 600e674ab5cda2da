package override

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/schedule"
)

// sign is overriders that append a word to the object's trail.
func sign(word string) string { return "overriders: {" + plain("add /trail/- "+word) + "}" }

func checkTrail(t *testing.T, s Set, metadata, want string) {
	t.Helper()
	tree := treeOf(`{trail: [], metadata: {` + metadata + `}}`)
	must(s.Apply(tree, oslo, nil))
	if got := fmt.Sprint(tree["trail"]); got != want {
		t.Errorf("the trail is %s, want %s", got, want)
	}
}

func TestOrderAcrossPolicies(t *testing.T) {
	var matches []Match
	for name, precision := range map[string]int{"shop/a": ByName, "shop/b": ByLabels, "shop/d": ByKind, "shop/c": ByKind, "/x": ByName, "/z": ByKind} {
		matches = append(matches, match(name, precision, sign(name)))
	}
	checkTrail(t, NewSet(matches, nil), "", "[/z /x shop/c shop/d shop/b shop/a]")
}

func TestRulesApplyInOrderWhereTheyTarget(t *testing.T) {
	var rules []string
	for i, target := range []string{
		"null", "{clusterNames: [lima]}", "{clusterNames: [oslo]}", "{exclude: [oslo]}", "{labelSelector: {matchLabels: {tier: edge}}}",
		"{fieldSelector: {matchExpressions: [{key: region, operator: NotIn, values: [north]}]}}", "{}",
	} {
		rules = append(rules, fmt.Sprintf("{targetCluster: %s, %s}", target, sign(fmt.Sprint(i))))
	}
	checkTrail(t, NewSet([]Match{match("/p", ByKind, "overrideRules: ["+strings.Join(rules, ", ")+"]")}, nil), "", "[0 2 4 6]")
}

func TestTopLevelFieldsActAsOneRule(t *testing.T) {
	for cluster, want := range map[string]string{"oslo": "[x]", "lima": "[]"} {
		s := NewSet([]Match{match("/p", ByKind, "targetCluster: {clusterNames: ["+cluster+"]}, "+sign("x"))}, nil)
		if checkTrail(t, s, "", want); s.Empty() || (s.Variant(oslo) != "") != (cluster == "oslo") {
			t.Errorf("for %s, Empty is %v and Variant %q", cluster, s.Empty(), s.Variant(oslo))
		}
	}
}

func TestOrderWithinARule(t *testing.T) {
	steps := Compile("", "p", specOf(`overriders: {`+plain("remove /b", "remove /a")+`, `+field("json", "remove /a")+`,
  annotationsOverrider: [{operator: add, value: {a: b}}], labelsOverrider: [{operator: add, value: {a: b}}],
  argsOverrider: [{containerName: c, operator: add}], commandOverrider: [{containerName: c, operator: add}],
  imageOverrider: [{component: Tag, operator: remove}]}`)).rules[0].steps
	want := []string{"edit an image", "edit the command of container c", "edit the args of container c",
		"add /metadata/labels/a", "add /metadata/annotations/a", "edit the JSON at /data/f", "remove /b", "remove /a"}
	if !slices.EqualFunc(steps, want, func(s step, what string) bool { return s.what == what }) {
		t.Errorf("the steps are %v", steps)
	}
}

func TestNamespacedPoliciesSelectWhatClusterOnesLeft(t *testing.T) {
	maybe := func(name string, precision int, selector, spec string) Match {
		m := match("shop/"+name, precision, spec)
		m.Undecided = []labels.Selector{must(labels.Parse(selector))}
		return m
	}
	s := NewSet([]Match{
		match("/relabel", ByKind, `overriders: {labelsOverrider: [{operator: add, value: {added: x}}, {operator: remove, value: {removed: x}}]}`),
		maybe("a", ByKind, "added=x", sign("promoted")),
		maybe("b", 0, "added=x, hub-only=x", sign("gained")),
		maybe("c", 0, "removed=x", sign("lost")),
		maybe("d", ByKind, "removed=x", sign("demoted")),
		match("shop/e", ByKind, `overriders: {labelsOverrider: [{operator: add, value: {late: x}}]}`),
		maybe("f", 0, "late=x", sign("late")),
	}, map[string]string{"removed": "x", "hub-only": "x"})
	checkTrail(t, s, "labels: {removed: x}", "[demoted promoted gained]")
}

func TestTreesShareNothing(t *testing.T) {
	s := only(plain("add /m {l: [1]}", "add /m/l/- 2", "add /m/l/0 {}", "add /m/l/0/a 1", "replace /m/l/1 {}", "add /m/l/1/b 1"))
	first, second := object.Tree{}, object.Tree{}
	must(s.Apply(first, oslo, nil))
	for _, item := range object.Items(first, "m", "l")[:2] {
		item["stain"] = true
	}
	must(s.Apply(second, oslo, nil))
	if diff := cmp.Diff(treeOf(`{m: {l: [{a: 1}, {b: 1}, 2]}}`), second); diff != "" {
		t.Error(diff)
	}
}

func TestAnnotations(t *testing.T) {
	const rule = `{"policyName":%q,"overriders":{"plaintext":[{"path":"/trail/-","operator":"add","value":%q}]}}`
	s := NewSet([]Match{
		match("shop/a", ByName, "overrideRules: [{"+sign("z")+"}, {targetCluster: {exclude: [oslo]}, "+sign("w")+"}, {"+sign("x")+"}]"),
		match("shop/b", ByKind, sign("b")), match("/c", ByKind, sign("c")),
	}, nil)
	want := map[string]string{
		"policy.karmada.io/applied-overrides":         fmt.Sprintf("["+rule+","+rule+","+rule+"]", "a", "z", "a", "x", "b", "b"),
		"policy.karmada.io/applied-cluster-overrides": fmt.Sprintf("["+rule+"]", "c", "c"),
	}
	if diff := cmp.Diff(want, Annotations(must(s.Apply(treeOf(`{trail: []}`), oslo, nil)), false)); diff != "" {
		t.Error(diff)
	}
	if got := Annotations(nil, false); len(got) > 0 {
		t.Errorf("nothing applied, yet the annotations are %v", got)
	}
}

func TestAnnotationsMaskValues(t *testing.T) {
	applied := must(only(plain("add /data/g {a: hunter2}")+`, annotationsOverrider: [{operator: add, value: {a: hunter2}}],
  imageOverrider: [{predicate: {path: /data/i}, component: Tag, operator: add, value: hunter2}],
  fieldOverrider: [{fieldPath: /data/f, json: [{subPath: /a, operator: add, value: hunter2}]},
    {fieldPath: /data/f, yaml: [{subPath: /a, operator: add, value: hunter2}]}]`).Apply(treeOf(`{data: {f: "{}", i: a}}`), oslo, nil))
	if got := fmt.Sprint(Annotations(applied, true)); strings.Contains(got, "hunter2") || !strings.Contains(got, "/data/g") {
		t.Errorf("masked, the annotations are %s", got)
	}
	if got := fmt.Sprint(Annotations(applied, false)); strings.Count(got, "hunter2") != 5 {
		t.Errorf("masking changed the policy: %s", got)
	}
}

func TestReach(t *testing.T) {
	for _, row := range []struct {
		overriders, labels string
		containersOnly     bool
	}{
		{`imageOverrider: [{component: Tag, operator: remove}], argsOverrider: [{containerName: a, operator: add}]`, "", true},
		{`labelsOverrider: [{operator: remove, value: {a: x, b: x}}]`, "a b", false},
		{`annotationsOverrider: [{operator: add, value: {a: x}}]`, "", false},
		{plain("add /metadata/labels/a~1b x", "add /spec/metadata/labels/c x", "add /metadata/labelsx x"), "a/b", false},
		{plain("remove /metadata/labels"), "*", false},
		{plain("add /metadata {}"), "*", false},
		{plain("add  {}"), "*", false},
		{`imageOverrider: [{predicate: {path: /metadata/labels/a}, component: Tag, operator: remove}]`, "a", false},
		{`fieldOverrider: [{fieldPath: /metadata/labels/a}]`, "a", false},
	} {
		for _, form := range []string{"overriders: {%s}", "overrideRules: [{overriders: {}}, {overriders: {%s}}]"} {
			spec := specOf(fmt.Sprintf(form, row.overriders))
			if got := strings.Join(sets.List(LabelsEdited(spec)), " "); got != row.labels || ContainersOnly(spec) != row.containersOnly {
				t.Errorf("%s: edits the labels %q, and ContainersOnly is %v", row.overriders, got, ContainersOnly(spec))
			}
		}
	}
}

// BenchmarkApply tailors a Deployment to one of 100 clusters, each of which has a rule.
func BenchmarkApply(b *testing.B) {
	var rules []string
	for i := range 100 {
		rules = append(rules, fmt.Sprintf(`{targetCluster: {clusterNames: [c%d]}, overriders: {%s,
  imageOverrider: [{component: Registry, operator: replace, value: mirror.example}]}}`, i, plain("add /spec/template/metadata/annotations/a b")))
	}
	s := NewSet([]Match{match("shop/p", ByKind, "overrideRules: ["+strings.Join(rules, ", ")+"]")}, nil)
	tree := treeOf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: cart}, spec: {template: {spec: {containers: [{image: "depot.example/shop/cart:1.4"}]}}}}`)
	c := &schedule.Cluster{Name: "c50"}
	for b.Loop() {
		must(s.Apply(runtime.DeepCopyJSON(tree), c, nil))
	}
}
