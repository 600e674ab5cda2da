package engine

import (
	"cmp"
	"slices"
	"strings"
)

// Rollouts returns the outcomes that have a Rollout and whose records a filter accepts, by the namespace and the name of those.
func (e *Engine) Rollouts(accept func(namespace, name string) bool) (outcomes []*Outcome) {
	e.mu.Lock()
	for key, it := range e.items {
		if o := it.outcome; o != nil && o.Rollout != nil && accept(key.Namespace, o.Record.Name) {
			outcomes = append(outcomes, o)
		}
	}
	e.mu.Unlock()
	slices.SortFunc(outcomes, func(a, b *Outcome) int {
		return cmp.Or(strings.Compare(a.Record.Source.Namespace, b.Record.Source.Namespace), strings.Compare(a.Record.Name, b.Record.Name))
	})
	return outcomes
}

// Undecided reports whether a stored rollout that a filter accepts has yet to get its first outcome from this engine.
func (e *Engine) Undecided(accept func(namespace, name string) bool) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	for key, it := range e.items {
		if r := it.record; it.outcome == nil && it.failures < quietFailures && r != nil && r.Rollout != nil && accept(key.Namespace, r.Name) {
			return true
		}
	}
	return false
}
