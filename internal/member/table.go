package member

import (
	"cmp"
	"maps"
	"slices"
	"sync"
)

// Table has the latest State of each member. The zero value is empty.
type Table struct {
	// telling is held for reading while followers are told, which goes on for many members at once.
	telling   sync.RWMutex
	followers []*func(name string, s *State)

	mu     sync.RWMutex
	states map[string]*State
}

// Get returns a member's State, or nil if there is no such Cluster.
func (t *Table) Get(name string) *State {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.states[name]
}

// All returns every member's State, in the order of their names.
func (t *Table) All() []*State {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return slices.SortedFunc(maps.Values(t.states), func(a, b *State) int { return cmp.Compare(a.Cluster.Name, b.Cluster.Name) })
}

// Set takes a member's new State, or nil once its Cluster is gone, and then tells the
// followers in the order in which they came. Calls for one name must not overlap.
func (t *Table) Set(name string, s *State) {
	t.telling.RLock()
	defer t.telling.RUnlock()
	t.store(name, s)
	for _, tell := range t.followers {
		(*tell)(name, s)
	}
}

func (t *Table) store(name string, s *State) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case s == nil:
		delete(t.states, name)
	case t.states == nil:
		t.states = map[string]*State{name: s}
	default:
		t.states[name] = s
	}
}

// Follow tells of every member before it returns, and then of each change. No call outlasts stop.
func (t *Table) Follow(tell func(name string, s *State)) (stop func()) {
	t.telling.Lock()
	defer t.telling.Unlock()
	for _, s := range t.All() {
		tell(s.Cluster.Name, s)
	}
	t.followers = append(t.followers, &tell)
	return func() {
		t.telling.Lock()
		defer t.telling.Unlock()
		t.followers = slices.DeleteFunc(t.followers, func(f *func(string, *State)) bool { return f == &tell })
	}
}
