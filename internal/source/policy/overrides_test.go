package policy

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"pgregory.net/rapid"

	api "atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/override"
	"atoll.dev/atoll/internal/queue"
	"atoll.dev/atoll/internal/schedule"
)

// overrideBench is a Source with no hub, to which a test feeds templates and overrides.
type overrideBench struct {
	*overrideIndex
	woken      sets.Set[object.Key]
	stored     map[overrideName]*object.Object
	generation int64
}

func newOverrideBench() *overrideBench {
	b := &overrideBench{woken: sets.Set[object.Key]{}, stored: map[overrideName]*object.Object{}}
	b.overrideIndex = newOverrideIndex(&Source{
		options: Options{Wake: func(_ queue.Priority, keys ...object.Key) { b.woken.Insert(keys...) }},
		matcher: newMatcher(), kinds: map[schema.GroupKind]*served{},
	})
	return b
}

func (b *overrideBench) addTemplate(key object.Key, labels map[string]string) subject {
	b.source.kinds[key.GroupKind()] = &served{}
	b.source.templates.add(key, templateTerms(key, labels))
	return subject{Key: key, labels: labels, servedAt: func(version string) bool { return version == "v1" }}
}

// write stores an override or, given no spec, deletes it.
func (b *overrideBench) write(name overrideName, spec *api.OverrideSpec) {
	clear(b.woken)
	var after *object.Object
	if spec != nil {
		b.generation++
		data, _ := json.Marshal(object.Tree{"spec": spec})
		after = &object.Object{Meta: object.Meta{Namespace: name.namespace, Name: name.name, Generation: b.generation}, JSON: data}
	}
	if before := b.stored[name]; before != nil || after != nil {
		b.changed(before, after)
	}
	b.stored[name] = after
}

func drawOverrideLabels(t *rapid.T) map[string]string {
	return rapid.MapOfN(rapid.SampledFrom([]string{"k", "l"}), rapid.SampledFrom([]string{"1", "2"}), 0, 2).Draw(t, "labels")
}

func drawOverrideSpec(t *rapid.T) *api.OverrideSpec {
	var spec api.OverrideSpec
	for range rapid.IntRange(0, 3).Draw(t, "selectors") {
		s := api.ResourceSelector{
			APIVersion: oneOf(t, "apps/v1", "apps/v1", "apps/v1", "apps/v2", "other/v1"), Kind: "Deployment",
			Namespace: oneOf(t, "", "", "shop"), Name: oneOf(t, "", "", "", "cart"),
		}
		switch oneOf(t, "labels", "expression", "neither") {
		case "labels":
			s.LabelSelector = &metav1.LabelSelector{MatchLabels: drawOverrideLabels(t)}
		case "expression":
			s.LabelSelector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{
				Key: oneOf(t, "k", "l"), Operator: metav1.LabelSelectorOperator(oneOf(t, "In", "NotIn")), Values: []string{"1"},
			}}}
		}
		spec.ResourceSelectors = append(spec.ResourceSelectors, s)
	}
	if operator := oneOf(t, "add", "remove", "replace", "wholesale"); operator == "wholesale" {
		spec.Overriders.Plaintext = []api.PlaintextOverrider{{Path: "/metadata/labels", Operator: api.OverriderAdd}}
		spec.Overriders.Plaintext[0].Value.Raw, _ = json.Marshal(drawOverrideLabels(t))
	} else {
		spec.Overriders.LabelsOverrider = []api.LabelAnnotationOverrider{{Operator: api.OverriderOperator(operator), Value: drawOverrideLabels(t)}}
	}
	return &spec
}

func labelledTree(have map[string]string) object.Tree {
	tree := object.Tree{"metadata": object.Tree{}}
	for key, value := range have {
		object.Set(tree, value, "metadata", "labels", key)
	}
	return tree
}

// scanOverrides returns the policies that apply, in order, by judging every one at the moment of its group's turn.
func scanOverrides(t *rapid.T, specs map[overrideName]*api.OverrideSpec, template subject) (order []overrideName) {
	tree := labelledTree(template.labels)
	for _, namespace := range slices.Compact([]string{"", template.Namespace}) {
		have := labels.Set{}
		for key, value := range object.At[object.Tree](tree, "metadata", "labels") {
			have[key] = value.(string)
		}
		precisions := map[overrideName]int{}
		for name, spec := range specs {
			if precision := scanSelectors(spec, name, template.Key, have); name.namespace == namespace && precision > 0 {
				precisions[name] = precision
			}
		}
		for _, name := range slices.SortedFunc(maps.Keys(precisions), func(a, b overrideName) int {
			return cmp.Or(precisions[a]-precisions[b], cmp.Compare(a.name, b.name))
		}) {
			order = append(order, name)
			alone := override.NewSet([]override.Match{{Policy: override.Compile("", "", specs[name]), Precision: 1}}, nil)
			if _, err := alone.Apply(tree, &schedule.Cluster{}, nil); err != nil {
				t.Fatal(err)
			}
		}
	}
	return order
}

func scanSelectors(spec *api.OverrideSpec, name overrideName, key object.Key, have labels.Set) (precision int) {
	if len(spec.ResourceSelectors) == 0 {
		return 1
	}
	for _, s := range spec.ResourceSelectors {
		selector, _ := metav1.LabelSelectorAsSelector(s.LabelSelector)
		switch {
		case s.APIVersion != key.Group+"/v1" || cmp.Or(name.namespace, s.Namespace, key.Namespace) != key.Namespace:
		case s.Name == key.Name:
			precision = 3
		case s.Name != "":
		case s.LabelSelector == nil:
			precision = max(precision, 1)
		case selector.Matches(have):
			precision = max(precision, 2)
		}
	}
	return precision
}

func TestOverrideIndexAgreesWithAScanAndWakesWhatChanged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b, specs := newOverrideBench(), map[overrideName]*api.OverrideSpec{}
		var templates []subject
		for _, namespace := range []string{"", "shop", "bank"} {
			for _, name := range []string{"cart", "till"} {
				key := object.Key{Group: oneOf(t, "apps", "apps", "other"), Kind: "Deployment", Namespace: namespace, Name: name}
				templates = append(templates, b.addTemplate(key, drawOverrideLabels(t)))
			}
		}
		last := map[object.Key]override.Set{}
		for range 15 {
			name := overrideName{oneOf(t, "", "shop", "shop", "bank"), oneOf(t, "a", "b", "c")}
			if delete(specs, name); oneOf(t, "write", "write", "delete") == "write" {
				specs[name] = drawOverrideSpec(t)
			}
			b.write(name, specs[name])
			for _, template := range templates {
				set := b.setFor(template)
				if !b.woken.Has(template.Key) && !reflect.DeepEqual(set, last[template.Key]) {
					t.Fatalf("%v changed the set of %s, and did not wake it", name, template.Key)
				}
				last[template.Key] = set
				applied, err := set.Apply(labelledTree(template.labels), &schedule.Cluster{}, nil)
				var got []overrideName
				for _, a := range applied {
					got = append(got, overrideName{a.Namespace, a.Policy})
				}
				if want := scanOverrides(t, specs, template); err != nil || !slices.Equal(got, want) {
					t.Fatalf("%s got %v (%v), want %v", template.Key, got, err, want)
				}
			}
		}
		for name := range specs {
			b.write(name, nil)
		}
		if len(b.byName)+len(b.selectAll.byTerm)+len(b.selectors.byTerm)+len(b.editors.byTerm) > 0 {
			t.Fatalf("with no policy left, the index is %+v", b.overrideMatcher)
		}
	})
}

func TestAnOverrideWakesOnlyWhatItSelects(t *testing.T) {
	b := newOverrideBench()
	labelling := api.Overriders{LabelsOverrider: []api.LabelAnnotationOverrider{{Operator: api.OverriderAdd, Value: map[string]string{"site": "x"}}}}
	b.write(overrideName{"", "everything"}, &api.OverrideSpec{Overriders: labelling})
	for i := range 3 {
		b.addTemplate(object.Key{Kind: "ConfigMap", Namespace: "shop", Name: fmt.Sprint(i)}, map[string]string{"app": fmt.Sprint(i)})
	}
	b.write(overrideName{"shop", "one"}, &api.OverrideSpec{Overriders: labelling, ResourceSelectors: []api.ResourceSelector{
		{APIVersion: "v1", Kind: "ConfigMap", LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "1"}}},
	}})
	if want := sets.New(object.Key{Kind: "ConfigMap", Namespace: "shop", Name: "1"}); !b.woken.Equal(want) {
		t.Errorf("woke %v", b.woken)
	}
}

func TestDependentOverridesAreSoughtBesideTheirPolicy(t *testing.T) {
	b, key := newOverrideBench(), object.Key{Kind: "ConfigMap", Namespace: "shop", Name: "flags"}
	claim, needs := binding.Claim{Namespace: "shop", Name: "p", ID: "id"}, []string{"needed"}
	b.source.matcher.add(newPolicy(claim, &api.PropagationSpec{DependentOverrides: needs}, time.Time{}))
	b.source.templates.add(key, []term{claimTerm(claim.ID)})
	for _, step := range []struct {
		namespace      string
		spec           *api.OverrideSpec
		wakes, missing bool
	}{
		{"", &api.OverrideSpec{}, false, true},
		{"bank", &api.OverrideSpec{}, false, true},
		{"shop", &api.OverrideSpec{}, true, false},
		{"shop", nil, true, true},
	} {
		b.write(overrideName{step.namespace, "needed"}, step.spec)
		if missing := b.missing(claim, needs); b.woken.Has(key) != step.wakes || slices.Equal(missing, needs) != step.missing {
			t.Errorf("%+v: woke %v, and misses %v", step, b.woken, missing)
		}
	}
}
