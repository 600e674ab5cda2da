// Package override tailors an object to a cluster, as Karmada's override policies ask.
//
// It does no I/O. A policy is compiled once and then edits decoded trees, from any number
// of goroutines. What it writes is always a fresh copy, so no two trees share a value.
// Its errors name policies and paths and never a value, since the object may be a Secret.
package override

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/schedule"
)

// How precisely a policy selects an object. The more precise applies later, and so wins.
const (
	ByKind = 1 + iota
	ByLabels
	ByName
)

// Match is a policy that selects a template, or may.
type Match struct {
	Policy *Policy
	// Precision is that of the best selector that is sure to match, or 0 if none is.
	Precision int
	// Undecided are label selectors that can be judged only once the ClusterOverridePolicies have applied.
	Undecided []labels.Selector
}

func (m Match) compare(other Match) int {
	return cmp.Or(cmp.Compare(m.Precision, other.Precision), cmp.Compare(m.Policy.name, other.Policy.name))
}

// Set holds the policies that may apply to one template. It is never changed, and can be
// compared with reflect.DeepEqual. The zero Set is empty.
type Set struct {
	clusterWide, namespaced []Match // in order
	// labels are the template's. They are nil unless a match is undecided.
	labels map[string]string
}

// NewSet returns the set of the matches of a template that has the given labels. It keeps both.
func NewSet(matches []Match, templateLabels map[string]string) Set {
	slices.SortFunc(matches, func(a, b Match) int {
		return cmp.Or(cmp.Compare(a.Policy.namespace, b.Policy.namespace), a.compare(b))
	})
	var s Set
	wide := 0
	for _, m := range matches {
		if m.Policy.namespace == "" {
			wide++
		}
	}
	if len(matches) > 0 {
		s.clusterWide, s.namespaced = matches[:wide], matches[wide:]
	}
	if s.undecided() {
		s.labels = templateLabels
	}
	return s
}

// Empty reports whether the set holds no policy.
func (s Set) Empty() bool {
	return len(s.clusterWide)+len(s.namespaced) == 0
}

// Variant numbers the rules that target a cluster.
func (s Set) Variant(c *schedule.Cluster) string {
	var numbers []byte
	n := uint64(0)
	for _, matches := range [][]Match{s.clusterWide, s.namespaced} {
		for _, m := range matches {
			for _, r := range m.Policy.rules {
				if n++; r.target.Matches(c) {
					numbers = binary.AppendUvarint(numbers, n)
				}
			}
		}
	}
	return string(numbers)
}

// Apply edits tree for a cluster, and returns the rules that applied, in order. No edit may
// change its apiVersion, kind, namespace or name. The tree changes only once all have succeeded.
//
// The tree holds what a user wrote, while overrides are often written against the object
// that the hub shows. So a path that the tree lacks is looked up in defaults, which returns
// the unedited object with the hub's defaults and with its lists aligned. It may read tree,
// and may be nil or return nil. It is called at most once, and its result is only read.
func (s Set) Apply(tree object.Tree, c *schedule.Cluster, defaults func() object.Tree) ([]Applied, error) {
	t := newTailor(tree, c, defaults)
	if err := t.apply(s.clusterWide); err != nil {
		return nil, err
	}
	namespaced := s.namespaced
	if s.undecided() {
		namespaced = s.decide(relabel(s.labels, labelsOf(tree), labelsOf(t.tree())))
	}
	if err := t.apply(namespaced); err != nil {
		return nil, err
	}
	if t.identity.groupKind() == kind.Secret {
		if err := kind.FoldStringData(t.tree()); err != nil {
			return nil, err
		}
	}
	clear(tree)
	maps.Copy(tree, t.tree())
	return t.applied, nil
}

func (s Set) undecided() bool {
	return slices.ContainsFunc(s.namespaced, func(m Match) bool { return len(m.Undecided) > 0 })
}

// decide returns, in order, the namespaced policies that select an object with the given labels.
func (s Set) decide(have labels.Set) []Match {
	var matches []Match
	for _, m := range s.namespaced {
		if slices.ContainsFunc(m.Undecided, func(selector labels.Selector) bool { return selector.Matches(have) }) {
			m.Precision = max(m.Precision, ByLabels)
		}
		if m.Precision > 0 {
			matches = append(matches, m)
		}
	}
	slices.SortFunc(matches, Match.compare)
	return matches
}

func labelsOf(tree object.Tree) object.Tree {
	return object.At[object.Tree](tree, "metadata", "labels")
}

// relabel returns a template's labels with the changes that were made to its copy's.
// Selectors thus still see the labels that stay on the hub, such as a GitOps tool's.
func relabel(template map[string]string, before, after object.Tree) labels.Set {
	have := make(labels.Set, len(template)+len(after))
	maps.Copy(have, template)
	for key := range before {
		delete(have, key)
	}
	for key, value := range after {
		have[key], _ = value.(string)
	}
	return have
}
