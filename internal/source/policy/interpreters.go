package policy

import (
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/klog/v2"

	"atoll.dev/atoll/api/karmada/config"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/script"
)

var customizations = object.Resource{
	Group: config.GroupVersion.Group, Version: config.GroupVersion.Version,
	Kind: "ResourceInterpreterCustomization", Plural: "resourceinterpretercustomizations",
}

// interpreters knows the rules of each kind: the built-in ones, refined by its definition and its customizations.
type interpreters struct {
	source *Source

	// mu may be taken under the source's.
	mu             sync.RWMutex
	definitions    map[schema.GroupKind]*object.Object
	customizations map[string]*config.ResourceInterpreterCustomization
	// rules makes each kind's once, when they are first needed and with no lock held.
	rules map[schema.GroupVersionKind]func() *kind.Rules
}

func newInterpreters(s *Source) *interpreters {
	return &interpreters{
		source:         s,
		definitions:    map[schema.GroupKind]*object.Object{},
		customizations: map[string]*config.ResourceInterpreterCustomization{},
		rules:          map[schema.GroupVersionKind]func() *kind.Rules{},
	}
}

// rulesOf returns the same pointer for as long as the rules are unchanged.
func (in *interpreters) rulesOf(resource object.Resource) *kind.Rules {
	gvk := resource.GroupVersionKind()
	in.mu.RLock()
	rules := in.rules[gvk]
	in.mu.RUnlock()
	if rules == nil {
		rules = in.prepare(gvk)
	}
	return rules()
}

func (in *interpreters) prepare(gvk schema.GroupVersionKind) func() *kind.Rules {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.rules[gvk] == nil {
		var targeting []*config.ResourceInterpreterCustomization
		for _, name := range slices.Sorted(maps.Keys(in.customizations)) {
			if c := in.customizations[name]; targetOf(c) == gvk {
				targeting = append(targeting, c)
			}
		}
		definition := in.definitions[gvk.GroupKind()]
		in.rules[gvk] = sync.OnceValue(func() *kind.Rules { return interpret(gvk, definition, targeting) })
	}
	return in.rules[gvk]
}

func interpret(gvk schema.GroupVersionKind, definition *object.Object, targeting []*config.ResourceInterpreterCustomization) *kind.Rules {
	rules := kind.Of(gvk.GroupKind())
	if definition != nil {
		if defined, err := kind.Define(definition, gvk.Version); err == nil {
			rules = defined
		} else {
			klog.ErrorS(err, "Cannot read a definition", "definition", definition.Name)
		}
	}
	if targeting == nil {
		return rules
	}
	return script.Customize(rules, gvk, targeting)
}

func targetOf(c *config.ResourceInterpreterCustomization) schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(c.Spec.Target.APIVersion, c.Spec.Target.Kind)
}

func (in *interpreters) customizationChanged(before, after *object.Object) {
	if sameSpec(before, after) {
		return
	}
	in.source.mu.Lock()
	defer in.source.mu.Unlock()
	in.mu.Lock()
	defer in.mu.Unlock()
	if before != nil && in.customizations[before.Name] != nil {
		in.forget(targetOf(in.customizations[before.Name]).GroupKind())
		delete(in.customizations, before.Name)
	}
	if after == nil {
		return
	}
	c := &config.ResourceInterpreterCustomization{}
	if err := json.Unmarshal(after.JSON, c); err != nil {
		klog.ErrorS(err, "Cannot read a customization", "customization", after.Name)
		return
	}
	in.customizations[c.Name] = c
	in.forget(targetOf(c).GroupKind())
}

// crdChanged is called with the source's lock held.
func (in *interpreters) crdChanged(before, after *object.Object) {
	// A definition that was refused its names must not pass for the one that has them.
	was, is := definedKind(before), definedKind(after)
	if was == is && sameSpec(before, after) {
		return
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if was.Kind != "" && in.definitions[was] != nil && in.definitions[was].Name == before.Name {
		delete(in.definitions, was)
		in.forget(was)
	}
	if is.Kind != "" {
		in.definitions[is] = after
		in.forget(is)
	}
}

func sameSpec(before, after *object.Object) bool {
	return before != nil && after != nil && before.UID == after.UID && before.Generation > 0 && before.Generation == after.Generation
}

// definedKind returns the kind that the hub serves by a definition, which has no name until it does.
func definedKind(definition *object.Object) schema.GroupKind {
	var d struct {
		Spec struct {
			Group string `json:"group"`
		} `json:"spec"`
		Status struct {
			AcceptedNames struct {
				Kind string `json:"kind"`
			} `json:"acceptedNames"`
		} `json:"status"`
	}
	if definition == nil || object.Unmarshal(definition.JSON, &d) != nil {
		return schema.GroupKind{}
	}
	return schema.GroupKind{Group: d.Spec.Group, Kind: d.Status.AcceptedNames.Kind}
}

// forget drops a kind's rules and wakes its templates. Both locks are held.
func (in *interpreters) forget(gk schema.GroupKind) {
	maps.DeleteFunc(in.rules, func(gvk schema.GroupVersionKind, _ func() *kind.Rules) bool { return gvk.GroupKind() == gk })
	in.source.wakeUnder(kindTerm(gk))
}
