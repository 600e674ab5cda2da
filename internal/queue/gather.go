package queue

import (
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"atoll.dev/atoll/internal/object"
)

// Gather is an alternative to Run, for a caller that does the work itself on one goroutine, and must know
// when none is left. Next then returns each added key in turn, whatever its priority and delay.
func (q *Queue) Gather() (next func() (object.Key, bool)) {
	q.keys.ShutDown()
	g := &gathering{PriorityQueue: q.keys, waiting: map[object.Key]bool{}}
	q.keys = g
	return g.next
}

type gathering struct {
	priorityqueue.PriorityQueue[object.Key]
	line    []object.Key
	waiting map[object.Key]bool
}

// AddWithOpts sorts the keys, which often come from a map, so that the same work is done in the same order.
func (g *gathering) AddWithOpts(_ priorityqueue.AddOpts, keys ...object.Key) {
	for _, key := range slices.SortedFunc(slices.Values(keys), object.Key.Compare) {
		if !g.waiting[key] {
			g.line, g.waiting[key] = append(g.line, key), true
		}
	}
}

func (g *gathering) next() (key object.Key, ok bool) {
	if len(g.line) == 0 {
		return key, false
	}
	key, g.line = g.line[0], g.line[1:]
	delete(g.waiting, key)
	return key, true
}
