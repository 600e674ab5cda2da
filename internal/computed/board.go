// Package computed serves the kinds that are worked out when read, and never stored:
// bindings, Works and placement summaries. They can be got, listed and watched.
//
// Their resource versions are the process's own. They rise across restarts, and a watch
// from one that is too old, or from before a restart, is told to list again.
package computed

import (
	"maps"
	"slices"
	"sort"
	"sync"
	"time"

	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/object"
)

const (
	// journalCopies bounds the journal by the copies that its changes describe.
	journalCopies = 30_000
	// copyBytes is how much of a manifest that only the journal keeps weighs as much as a copy.
	copyBytes = 2 << 10
)

// Board holds the engine's latest outcomes, and a short journal of them for watches.
type Board struct {
	mu      sync.RWMutex
	entries map[object.Key]*entry
	// named finds entries by the name of their binding or of their Works.
	named   map[string][]object.Key
	version uint64
	// journal has every change after horizon.
	journal []change
	horizon uint64
	weight  int
	// moved is closed at the next change.
	moved chan struct{}
}

// entry is never changed.
type entry struct {
	*engine.Outcome
	version uint64
	// applied says that every copy is, and since is when that last became or ceased to be so.
	applied bool
	since   time.Time
}

type change struct {
	version       uint64
	before, after *entry
}

// NewBoard returns an empty Board.
func NewBoard() *Board {
	b := &Board{moved: make(chan struct{})}
	b.Reset()
	return b
}

// Reset forgets every outcome, as a restart would, and tells all watches to list again.
func (b *Board) Reset() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.entries, b.named = map[object.Key]*entry{}, map[string][]object.Key{}
	b.version = max(b.version+2, uint64(time.Now().UnixMicro())) //nolint:gosec // After 1970.
	b.journal, b.horizon, b.weight = nil, b.version, 0
	b.announce()
}

func (b *Board) announce() {
	close(b.moved)
	b.moved = make(chan struct{})
}

// Publish takes a source's new outcome, or nil when it has none any more.
func (b *Board) Publish(source object.Key, outcome *engine.Outcome) {
	var after *entry
	if outcome != nil {
		outcome = perCluster(outcome)
		after = &entry{Outcome: outcome, applied: fullyApplied(outcome), since: time.Now()}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	// The odd version in between marks a change that a watch has sent only part of.
	b.version += 2
	c := change{version: b.version, before: b.entries[source], after: after}
	if after == nil {
		delete(b.entries, source)
	} else {
		if after.version = b.version; c.before != nil && c.before.applied == after.applied {
			after.since = c.before.since
		}
		b.entries[source] = after
	}
	b.rename(source, c)

	b.journal, b.weight = append(b.journal, c), b.weight+c.weight()
	for b.weight > journalCopies && len(b.journal) > 1 {
		b.horizon, b.weight = b.journal[0].version, b.weight-b.journal[0].weight()
		b.journal[0], b.journal = change{}, b.journal[1:]
	}
	b.announce()
}

func (c change) weight() int {
	if c.before == nil {
		return 1
	}
	weight := 1 + len(c.before.Copies)
	if c.after == nil || c.after.Intent != c.before.Intent {
		for _, manifest := range c.before.Intent.Manifests {
			weight += len(manifest.JSON) / copyBytes
		}
	}
	return weight
}

func (b *Board) rename(source object.Key, c change) {
	switch {
	case c.before == nil && c.after != nil:
		for _, name := range c.after.names() {
			b.named[name] = append(b.named[name], source)
		}
	case c.before != nil && c.after == nil:
		for _, name := range c.before.names() {
			if b.named[name] = slices.DeleteFunc(b.named[name], func(key object.Key) bool { return key == source }); len(b.named[name]) == 0 {
				delete(b.named, name)
			}
		}
	}
}

func (e *entry) names() []string {
	return []string{e.Record.Name, workName(e.Record)}
}

// snapshot returns the entries that go by a name, or all of them for "", and their version.
func (b *Board) snapshot(name string) ([]*entry, uint64) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	var entries []*entry
	if name == "" {
		return slices.AppendSeq(entries, maps.Values(b.entries)), b.version
	}
	for _, key := range b.named[name] {
		entries = append(entries, b.entries[key])
	}
	return entries, b.version
}

// after returns the changes after a version, and a channel that is closed when there are more.
// It returns a nil channel if the journal cannot tell.
func (b *Board) after(version uint64) ([]change, <-chan struct{}) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	if version < b.horizon || version > b.version {
		return nil, nil
	}
	first := sort.Search(len(b.journal), func(i int) bool { return b.journal[i].version > version })
	return slices.Clone(b.journal[first:]), b.moved
}
