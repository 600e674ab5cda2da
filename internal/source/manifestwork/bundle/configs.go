package bundle

import (
	"slices"
	"strings"

	workv1 "open-cluster-management.io/api/work/v1"

	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/source/manifestwork/rule"
)

// configs finds the entries of manifestConfigs that match an object.
type configs struct {
	entries []workv1.ManifestConfigOption
	// exact and wild hold the places of the entries without a * and with one.
	exact map[workv1.ResourceIdentifier][]int
	wild  []int
}

// config is what the entries say of one object.
type config struct {
	strategy workv1.UpdateStrategy
	rule.Set
}

func indexConfigs(entries []workv1.ManifestConfigOption) *configs {
	c := &configs{entries: entries, exact: map[workv1.ResourceIdentifier][]int{}}
	for i := range entries {
		if id := entries[i].ResourceIdentifier; strings.Contains(id.Namespace+id.Name, "*") {
			c.wild = append(c.wild, i)
		} else {
			c.exact[id] = append(c.exact[id], i)
		}
	}
	return c
}

func identifierOf(ref object.Ref) workv1.ResourceIdentifier {
	return workv1.ResourceIdentifier{Group: ref.Group, Resource: ref.Plural, Namespace: ref.Namespace, Name: ref.Name}
}

// of takes each part from the first matching entry that sets it. compiled has the entries' rules, or is nil if only the strategy matters.
func (c *configs) of(ref object.Ref, compiled []rule.Set) (found config) {
	matches := slices.Clone(c.exact[identifierOf(ref)])
	for _, i := range c.wild {
		if id := c.entries[i].ResourceIdentifier; id.Group == ref.Group && id.Resource == ref.Plural && glob(id.Namespace, ref.Namespace) && glob(id.Name, ref.Name) {
			matches = append(matches, i)
		}
	}
	slices.Sort(matches)
	for _, i := range slices.Backward(matches) {
		var rules rule.Set
		if compiled != nil {
			rules = compiled[i]
		}
		if strategy := c.entries[i].UpdateStrategy; strategy != nil {
			found.strategy, found.Ignores = *strategy, rules.Ignores
		}
		if len(c.entries[i].FeedbackRules) > 0 {
			found.Feedback = rules.Feedback
		}
		if len(rules.Conditions) > 0 {
			found.Conditions = rules.Conditions
		}
	}
	return found
}

// glob reports whether text matches a pattern in which * stands for any run of characters.
func glob(pattern, text string) bool {
	first, pattern, starred := strings.Cut(pattern, "*")
	text, ok := strings.CutPrefix(text, first)
	if !ok || !starred {
		return ok && text == ""
	}
	for {
		var part string
		if part, pattern, starred = strings.Cut(pattern, "*"); !starred {
			return strings.HasSuffix(text, part)
		}
		if _, text, ok = strings.Cut(text, part); !ok {
			return false
		}
	}
}
