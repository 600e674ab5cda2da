package policy

import (
	"hash/maphash"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"

	"atoll.dev/atoll/internal/object"
)

// A term is one fact that a template has and a selector can ask for: its kind, with
// perhaps its namespace, and perhaps its name or one label. A selector can match only
// templates with which it shares a term, so either is found from the other without a scan.
// Terms are hashes; a collision merely adds a candidate.
type term uint64

var seed = maphash.MakeSeed()

func termOf(kind schema.GroupKind, namespace, key, value string) term {
	return term(maphash.Comparable(seed, [5]string{kind.Group, kind.Kind, namespace, key, value}))
}

// Pseudo-labels, which no real label key can equal.
const (
	byName  = " name"
	byClaim = " claim"
	// bySight files a template by the kinds that it reads, and that it must read again once they can be seen.
	bySight = " sight"
	// byOverride files a propagation policy by the names in its dependentOverrides.
	byOverride = " override"
)

func kindTerm(kind schema.GroupKind) term { return termOf(kind, "", "", "") }

func sightTerm(kind schema.GroupKind) term { return termOf(kind, "", bySight, "") }

func claimTerm(id string) term { return termOf(schema.GroupKind{}, "", byClaim, id) }

func overrideTerms(namespace string, names ...string) []term {
	terms := make([]term, len(names))
	for i, name := range names {
		terms[i] = termOf(schema.GroupKind{}, namespace, byOverride, name)
	}
	return terms
}

func templateTerms(key object.Key, labels map[string]string) []term {
	kind, terms := key.GroupKind(), make([]term, 0, 2*len(labels)+5)
	for _, namespace := range slices.Compact([]string{"", key.Namespace}) {
		terms = append(terms, termOf(kind, namespace, "", ""), termOf(kind, namespace, byName, key.Name))
		for label, value := range labels {
			terms = append(terms, termOf(kind, namespace, label, value))
		}
	}
	return terms
}

// selectorTerms returns, for each condition of a selector, terms of which a match must have one.
// The narrowest of these alternatives is the one to file the selector under.
func selectorTerms(kind schema.GroupKind, namespace, name string, byLabels labels.Selector) (alternatives [][]term) {
	if name != "" {
		return [][]term{{termOf(kind, namespace, byName, name)}}
	}
	requirements, _ := byLabels.Requirements()
	for _, r := range requirements {
		if op := r.Operator(); op == selection.Equals || op == selection.In {
			var terms []term
			for _, value := range r.ValuesUnsorted() {
				terms = append(terms, termOf(kind, namespace, r.Key(), value))
			}
			alternatives = append(alternatives, terms)
		}
	}
	if alternatives == nil {
		return [][]term{{termOf(kind, namespace, "", "")}}
	}
	return alternatives
}
