package policy

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	api "atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/override"
)

// byLabelKey is the pseudo-label under which a selector is filed by the label keys that it reads.
const byLabelKey = " key"

// overrideName has no namespace for a ClusterOverridePolicy.
type overrideName struct{ namespace, name string }

// overridePolicy is an override policy as matching sees it.
type overridePolicy struct {
	overrideName
	rules      *override.Policy
	selectsAll bool
	selectors  []*overrideSelector
	// edits are the label keys that a ClusterOverridePolicy may change before OverridePolicies select.
	edits sets.Set[string]
}

type overrideSelector struct {
	*selector
	owner *overridePolicy
	// keys are the label keys that an OverridePolicy's selector reads.
	keys []string
}

func newOverridePolicy(name overrideName, spec *api.OverrideSpec) *overridePolicy {
	p := &overridePolicy{overrideName: name, rules: override.Compile(name.namespace, name.name, spec), selectsAll: len(spec.ResourceSelectors) == 0}
	if name.namespace == "" {
		p.edits = override.LabelsEdited(spec)
	}
	// Overrides select exactly as a propagation policy in their place would.
	twin := newPolicy(binding.Claim{Namespace: name.namespace}, &api.PropagationSpec{ResourceSelectors: spec.ResourceSelectors}, time.Time{})
	for _, s := range twin.selectors {
		selector := &overrideSelector{selector: s, owner: p}
		if requirements, _ := s.labels.Requirements(); name.namespace != "" {
			for _, r := range requirements {
				selector.keys = append(selector.keys, r.Key())
			}
		}
		p.selectors = append(p.selectors, selector)
	}
	return p
}

// overrideMatcher finds the override policies of templates. It does no I/O, and its user locks it.
type overrideMatcher struct {
	byName    map[overrideName]*overridePolicy
	selectAll index[*overridePolicy]
	selectors index[*overrideSelector]
	// editors holds the ClusterOverridePolicies by the label keys that they edit.
	editors index[*overridePolicy]
}

func newOverrideMatcher() *overrideMatcher {
	return &overrideMatcher{byName: map[overrideName]*overridePolicy{}}
}

func namespaceTerm(namespace string) term { return termOf(schema.GroupKind{}, namespace, "", "") }

func keyTerms(kind schema.GroupKind, namespace string, keys ...string) []term {
	terms := make([]term, len(keys))
	for i, key := range keys {
		terms[i] = termOf(kind, namespace, byLabelKey, key)
	}
	return terms
}

func editorTerms(keys ...string) []term { return keyTerms(schema.GroupKind{}, "", keys...) }

// set files a policy, or none, under a name, and returns the one that was there.
func (m *overrideMatcher) set(name overrideName, next *overridePolicy) (last *overridePolicy) {
	if last = m.byName[name]; last != nil {
		delete(m.byName, name)
		m.selectAll.remove(last, []term{namespaceTerm(name.namespace)})
		m.editors.remove(last, editorTerms(last.edits.UnsortedList()...))
		for _, s := range last.selectors {
			m.selectors.remove(s, s.filed)
		}
	}
	if next == nil {
		return last
	}
	m.byName[name] = next
	if next.selectsAll {
		m.selectAll.add(next, []term{namespaceTerm(name.namespace)})
	}
	m.editors.add(next, editorTerms(next.edits.UnsortedList()...))
	for _, s := range next.selectors {
		s.filed = m.selectors.narrowest(s.terms)
		if len(s.keys) > 0 {
			s.filed = slices.Concat(s.filed, keyTerms(s.gvk.GroupKind(), name.namespace, append(s.keys, override.AnyLabel)...))
		}
		m.selectors.add(s, s.filed)
	}
	return last
}

// mayBeEdited reports whether any ClusterOverridePolicy edits a label.
func (m *overrideMatcher) mayBeEdited(key string) bool {
	for range m.editors.find(editorTerms(key, override.AnyLabel)...) {
		return true
	}
	return false
}

// match returns the policies that may apply to a template.
func (m *overrideMatcher) match(t subject) override.Set {
	if len(m.byName) == 0 {
		return override.Set{}
	}
	precisions := map[*overridePolicy]int{}
	for p := range m.selectAll.find(namespaceTerm(""), namespaceTerm(t.Namespace)) {
		if p.namespace == "" || p.namespace == t.Namespace {
			precisions[p] = override.ByKind
		}
	}
	var matching []*overrideSelector
	edited := sets.Set[string]{}
	for s := range m.selectors.find(templateTerms(t.Key, t.labels)...) {
		if s.matches(t) {
			matching = append(matching, s)
			maps.Copy(edited, s.owner.edits)
		}
	}
	for p := range precisions {
		maps.Copy(edited, p.edits)
	}
	for _, s := range matching {
		if !s.reads(edited) {
			precisions[s.owner] = max(precisions[s.owner], s.precision())
		}
	}

	undecided := m.undecided(t, edited)
	for p := range undecided {
		precisions[p] = max(precisions[p], 0)
	}
	matches := make([]override.Match, 0, len(precisions))
	for p, precision := range precisions {
		matches = append(matches, override.Match{Policy: p.rules, Precision: precision, Undecided: undecided[p]})
	}
	return override.NewSet(matches, t.labels)
}

// undecided returns the selectors whose verdict on a template hangs on labels that may be edited first.
func (m *overrideMatcher) undecided(t subject, edited sets.Set[string]) map[*overridePolicy][]labels.Selector {
	found := map[*overridePolicy][]labels.Selector{}
	for s := range sets.New(slices.Collect(m.selectors.find(keyTerms(t.GroupKind(), t.Namespace, edited.UnsortedList()...)...))...) {
		if s.reads(edited) && s.mayMatch(t, edited) {
			found[s.owner] = append(found[s.owner], s.labels)
		}
	}
	for _, selectors := range found {
		// Equal sets must be equal in order too.
		slices.SortFunc(selectors, func(a, b labels.Selector) int { return cmp.Compare(a.String(), b.String()) })
	}
	return found
}

func (s *overrideSelector) reads(keys sets.Set[string]) bool {
	return len(s.keys) > 0 && (keys.Has(override.AnyLabel) || keys.HasAny(s.keys...))
}

// mayMatch is like matches, but takes the edited labels to be whatever the selector wants.
func (s *overrideSelector) mayMatch(t subject, edited sets.Set[string]) bool {
	requirements, _ := s.labels.Requirements()
	settled := *s.selector
	settled.labels = labels.NewSelector().Add(slices.DeleteFunc(slices.Clone(requirements), func(r labels.Requirement) bool {
		return edited.HasAny(r.Key(), override.AnyLabel)
	})...)
	return settled.matches(t)
}
