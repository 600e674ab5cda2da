package claims

import (
	"maps"
	"sync"

	"atoll.dev/atoll/internal/object"
)

// Index has the Line for each object on each cluster. Its zero value is ready for concurrent use,
// and it calls nothing while it holds its lock.
type Index struct {
	// live is set in a fork, which copies an object's lines only when it comes to them.
	live *Index

	mu    sync.RWMutex
	lines map[object.Key]map[string]Line
}

// Fork returns an Index for one goroutine, whose changes this one does not see.
func (x *Index) Fork() *Index {
	return &Index{live: x, lines: map[object.Key]map[string]Line{}}
}

// Line returns the claims on an object on a cluster.
func (x *Index) Line(key object.Key, cluster string) Line {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.of(key)[cluster]
}

// Set replaces them.
func (x *Index) Set(key object.Key, cluster string, line Line) {
	x.mu.Lock()
	defer x.mu.Unlock()
	lines := x.of(key)
	if len(line) == 0 {
		if delete(lines, cluster); len(lines) == 0 && x.live == nil {
			delete(x.lines, key)
		}
		return
	}
	if x.lines == nil {
		x.lines = map[object.Key]map[string]Line{}
	}
	if lines == nil {
		lines = map[string]Line{}
		x.lines[key] = lines
	}
	lines[cluster] = line
}

func (x *Index) of(key object.Key) map[string]Line {
	lines, known := x.lines[key]
	if !known && x.live != nil {
		x.live.mu.RLock()
		defer x.live.mu.RUnlock()
		lines = maps.Clone(x.live.lines[key])
		x.lines[key] = lines
	}
	return lines
}
