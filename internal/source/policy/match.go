package policy

import (
	"cmp"
	"iter"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	api "atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/override"
)

// policy is a PropagationPolicy or, with no namespace, a ClusterPropagationPolicy.
// It is never changed once it is in a matcher.
type policy struct {
	binding.Claim
	spec *api.PropagationSpec
	// deleted is zero unless the policy is being deleted.
	deleted   time.Time
	selectors []*selector
}

type selector struct {
	*api.ResourceSelector
	policy *policy
	gvk    schema.GroupVersionKind
	labels labels.Selector
	// terms are the alternatives that the selector could be filed under, and filed the chosen one.
	terms [][]term
	filed []term
}

func newPolicy(claim binding.Claim, spec *api.PropagationSpec, deleted time.Time) *policy {
	p := &policy{Claim: claim, spec: spec, deleted: deleted}
	for i := range spec.ResourceSelectors {
		s := &selector{ResourceSelector: &spec.ResourceSelectors[i], policy: p, labels: labels.Everything()}
		s.gvk = schema.FromAPIVersionAndKind(s.APIVersion, s.Kind)
		// Whatever it says, a namespaced policy sees only its own namespace.
		s.Namespace = cmp.Or(claim.Namespace, s.Namespace)
		if s.Name == "" && s.LabelSelector != nil {
			var err error
			if s.labels, err = metav1.LabelSelectorAsSelector(s.LabelSelector); err != nil {
				continue
			}
		}
		s.terms = selectorTerms(s.gvk.GroupKind(), s.Namespace, s.Name, s.labels)
		p.selectors = append(p.selectors, s)
	}
	return p
}

func (p *policy) deleting() bool {
	return !p.deleted.IsZero()
}

func (p *policy) lazy() bool {
	return p.spec.ActivationPreference == api.LazyActivation
}

// subject is a template as matching sees it.
type subject struct {
	object.Key
	labels map[string]string
	// servedAt reports whether the hub serves the template's kind at a version.
	servedAt func(version string) bool
}

// condition is one thing that a selector asks of a template.
type condition struct {
	field string
	// weight is how far from a match its failure leaves a selector.
	weight int
	holds  func(*selector, subject) bool
	asks   func(*selector) string
}

var conditions = []condition{
	{"kind", 4, func(s *selector, t subject) bool { return s.gvk.GroupKind() == t.GroupKind() },
		func(s *selector) string { return "the kind " + s.Kind + " in " + s.APIVersion }},
	{"namespace", 3, func(s *selector, t subject) bool { return s.Namespace == "" || s.Namespace == t.Namespace },
		func(s *selector) string { return "the namespace " + s.Namespace }},
	{"name", 2, func(s *selector, t subject) bool { return s.Name == "" || s.Name == t.Name },
		func(s *selector) string { return "the name " + s.Name }},
	{"labelSelector", 2, func(s *selector, t subject) bool { return s.labels.Matches(labels.Set(t.labels)) },
		func(s *selector) string { return "the labels " + s.labels.String() }},
	{"apiVersion", 1, func(s *selector, t subject) bool {
		return s.gvk.GroupKind() != t.GroupKind() || t.servedAt(s.gvk.Version)
	},
		func(s *selector) string { return s.APIVersion + ", which the hub does not serve" }},
}

func (s *selector) matches(t subject) bool {
	return !slices.ContainsFunc(conditions, func(c condition) bool { return !c.holds(s, t) })
}

// precision is Karmada's implicit priority.
func (s *selector) precision() int {
	switch {
	case s.Name != "":
		return override.ByName
	case s.LabelSelector != nil:
		return override.ByLabels
	}
	return override.ByKind
}

// criterion is one way in which a matching selector can be the better, with what to tell the loser.
type criterion struct {
	field, lost string
	compare     func(a, b *selector) int
}

var criteria = []criterion{
	// Any namespace sorts before none.
	{"kind", "is cluster-wide, and a namespaced policy comes first", func(a, b *selector) int { return cmp.Compare(b.policy.Namespace, a.policy.Namespace) }},
	{"priority", "has a lower priority", func(a, b *selector) int { return cmp.Compare(b.policy.spec.Priority, a.policy.spec.Priority) }},
	{"resourceSelectors", "selects it less precisely", func(a, b *selector) int { return cmp.Compare(b.precision(), a.precision()) }},
	{"metadata.name", "ties, and its name sorts later", func(a, b *selector) int { return cmp.Compare(a.policy.Name, b.policy.Name) }},
	{"apiVersion", "selects an earlier version", func(a, b *selector) int { return cmp.Compare(b.gvk.Version, a.gvk.Version) }},
}

// rank compares two matching selectors, and returns the first criterion that tells them apart.
func (s *selector) rank(other *selector) (order int, by criterion) {
	for _, c := range criteria {
		if order := c.compare(s, other); order != 0 {
			return order, c
		}
	}
	return 0, by
}

// compare puts the better of two matching selectors first.
func (s *selector) compare(other *selector) int {
	order, _ := s.rank(other)
	return order
}

func (p *policy) preempts(holder *policy) bool {
	if p.spec.Preemption != api.PreemptAlways {
		return false
	}
	if p.Namespace != holder.Namespace {
		return p.Namespace != ""
	}
	return p.spec.Priority > holder.spec.Priority
}

// matcher chooses policies for templates. It does no I/O, and its user locks it.
type matcher struct {
	byID      map[string]*policy
	selectors index[*selector]
	// awaiting holds the policies by their dependentOverrides.
	awaiting index[*policy]
}

func newMatcher() *matcher {
	return &matcher{byID: map[string]*policy{}}
}

func (m *matcher) add(p *policy) {
	m.byID[p.ID] = p
	m.awaiting.add(p, overrideTerms(p.Namespace, p.spec.DependentOverrides...))
	if p.deleting() {
		return
	}
	for _, s := range p.selectors {
		s.filed = m.selectors.narrowest(s.terms)
		m.selectors.add(s, s.filed)
	}
}

func (m *matcher) remove(id string) {
	if p := m.byID[id]; p != nil {
		delete(m.byID, id)
		m.awaiting.remove(p, overrideTerms(p.Namespace, p.spec.DependentOverrides...))
		for _, s := range p.selectors {
			m.selectors.remove(s, s.filed)
		}
	}
}

// matching yields the selectors that match a template, some more than once.
func (m *matcher) matching(t subject) iter.Seq[*selector] {
	return func(yield func(*selector) bool) {
		for s := range m.selectors.find(templateTerms(t.Key, t.labels)...) {
			if s.matches(t) && !yield(s) {
				return
			}
		}
	}
}

// choose returns the selector by which a template is claimed, or nil. The policy with
// the id holder keeps its claim while it matches, unless another preempts it.
func (m *matcher) choose(t subject, holder string) *selector {
	var best, held, preemptor *selector
	keep := func(kept **selector, s *selector) {
		if *kept == nil || s.compare(*kept) < 0 {
			*kept = s
		}
	}
	holding := m.byID[holder]
	for s := range m.matching(t) {
		keep(&best, s)
		if s.policy == holding {
			keep(&held, s)
		} else if holding != nil && s.policy.preempts(holding) {
			keep(&preemptor, s)
		}
	}
	if held == nil {
		return best
	}
	return cmp.Or(preemptor, held)
}
