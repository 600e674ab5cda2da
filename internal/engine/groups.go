package engine

import (
	"slices"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/schedule"
)

// group is the sources of one namespace that are to be near one another, or apart.
type group struct {
	namespace, name string
	apart           bool
}

func groupsOf(record *binding.Record) []group {
	if record == nil {
		return nil
	}
	all := []group{{record.Source.Namespace, record.Rules.Near, false}, {record.Source.Namespace, record.Rules.Apart, true}}
	return slices.DeleteFunc(all, func(g group) bool { return g.name == "" })
}

// indexGroups needs the engine's lock.
func (e *Engine) indexGroups(source object.Key, last, next *binding.Record) {
	for _, g := range groupsOf(last) {
		if delete(e.groups[g], source); len(e.groups[g]) == 0 {
			delete(e.groups, g)
		}
		if next == nil || !slices.Equal(last.Targets, next.Targets) || !slices.Contains(groupsOf(next), g) {
			e.wakeHungry()
		}
	}
	for _, g := range groupsOf(next) {
		if e.groups[g] == nil {
			e.groups[g] = map[object.Key][]schedule.Target{}
		}
		e.groups[g][source] = next.Targets
	}
}

// neighbours returns the clusters that every other placed source of the affinity group uses,
// and those that any of the anti-affinity group does. It needs the engine's lock.
func (e *Engine) neighbours(key object.Key, intent *Intent) (near, apart map[string]bool) {
	for source, targets := range e.groups[group{key.Namespace, intent.Rules.Near, false}] {
		if source == key || len(targets) == 0 {
			continue
		}
		shared := map[string]bool{}
		for _, target := range targets {
			if near == nil || near[target.Name] {
				shared[target.Name] = true
			}
		}
		near = shared
	}
	for source, targets := range e.groups[group{key.Namespace, intent.Rules.Apart, true}] {
		for _, target := range targets {
			if apart == nil {
				apart = map[string]bool{}
			}
			apart[target.Name] = apart[target.Name] || source != key
		}
	}
	return near, apart
}
