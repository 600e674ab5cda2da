package policy

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	api "atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
)

var configMaps = object.Resource{Version: "v1", Kind: "ConfigMap", Plural: "configmaps"}

func labelled(name string, pairs labels.Set) *object.Object {
	return &object.Object{Meta: object.Meta{Namespace: "shop", Name: name, Labels: pairs}}
}

func TestAChangeWakesOnlyTheTemplatesThatMaySelectIt(t *testing.T) {
	b := newOverrideBench()
	s, cart, till := b.source, object.Key{Name: "cart"}, object.Key{Name: "till"}
	for _, owner := range []object.Key{cart, till} {
		s.notes.Open(owner)
		s.Select(owner, kind.Dependency{Kind: configMaps.Kind, Namespace: "shop", Selector: labels.SelectorFromSet(labels.Set{"of": owner.Name})})
	}
	ofCart, ofTill := labelled("flags", labels.Set{"of": "cart"}), labelled("flags", labels.Set{"of": "till"})
	for _, c := range []struct {
		before, after *object.Object
		want          []object.Key
	}{
		{nil, labelled("other", nil), nil},
		{nil, ofCart, []object.Key{cart}},
		{ofCart, ofTill, []object.Key{cart, till}},
		{ofTill, nil, []object.Key{till}},
	} {
		clear(b.woken)
		if s.templateChanged(configMaps, c.before, c.after, false); !b.woken.Equal(sets.New(c.want...)) {
			t.Errorf("from %v to %v: woke %v, want %v", c.before, c.after, b.woken, c.want)
		}
	}
}

func TestASelectionFromAKindThatIsNotWatchedIsIncomplete(t *testing.T) {
	b := newOverrideBench()
	s, cart := b.source, object.Key{Name: "cart"}
	n := s.notes.Open(cart)
	if _, complete := s.Select(cart, kind.Dependency{Kind: configMaps.Kind, Namespace: "shop", Selector: labels.Everything()}); complete {
		t.Error("nothing is taken for all that there is")
	}
	if s.wakeDependents(sightTerm(configMaps.GroupKind())); !b.woken.Has(cart) {
		t.Error("the kind came into sight, and its user was not woken")
	}

	clear(b.woken)
	s.unwatch(cart, n)
	if s.templateChanged(configMaps, nil, labelled("flags", nil), false); len(b.woken) > 0 {
		t.Errorf("a selector that is gone woke %v", b.woken)
	}
}

func TestADeletedPolicyComesUpWhenItsLastClaimGoes(t *testing.T) {
	s, retirements := newOverrideBench().source, queue.New()
	next := retirements.Gather()
	s.retirements.Store(retirements)
	s.matcher.add(newPolicy(binding.Claim{Namespace: "shop", Name: "p", ID: "id"}, &api.PropagationSpec{}, time.Now()))
	first, second := labelled("first", labels.Set{api.IDLabel: "id"}), labelled("second", labels.Set{api.IDLabel: "id"})
	relabelled := labelled("second", labels.Set{api.IDLabel: "id", "more": "x"})
	for _, change := range [][2]*object.Object{{nil, first}, {nil, second}, {first, nil}, {second, relabelled}} {
		s.templateChanged(configMaps, change[0], change[1], true)
	}
	if key, due := next(); due {
		t.Fatalf("%s came up while a template bears its claim", key)
	}
	s.templateChanged(configMaps, relabelled, labelled("second", nil), true)
	if key, _ := next(); key != policyRef("shop", "p").Key() {
		t.Errorf("%v came up, want the policy", key)
	}
}
