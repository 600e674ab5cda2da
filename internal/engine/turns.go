package engine

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	api "atoll.dev/atoll/api/karmada/binding"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
)

const (
	// restorePatience is how long after a start decisions wait for the stored ones to reserve their room again.
	restorePatience = 30 * time.Second
	// capacityPatience is how long they wait for a member that has just connected to list its nodes.
	capacityPatience = 10 * time.Second
)

// errNotItsTurn is no fault of the source's, so the source keeps its rank.
var errNotItsTurn = fmt.Errorf("waiting for its turn at the members' room: %w", ErrNotYet)

// turns gives the members' room out fairly: first to the decisions that were stored, and then by priority.
// The engine's lock covers it.
type turns struct {
	// restoring are the stored decisions that have yet to reserve their room since the engine started.
	restoring sets.Set[object.Key]
	// hungry are the sources that more room, or a neighbour's move, could help, by priority.
	// One that found too little room has the offer that it turned down, and any other has nil.
	hungry map[int32]map[object.Key]*offer
}

func newTurns() turns {
	return turns{restoring: sets.Set[object.Key]{}, hungry: map[int32]map[object.Key]*offer{}}
}

// offer is the room that a source found in the whole fleet.
type offer struct {
	requirements *api.ReplicaRequirements
	free         int64
}

func (f *fleet) offer(r *api.ReplicaRequirements) offer {
	o := offer{requirements: r}
	for _, p := range f.peers {
		o.free += int64(p.state.Capacity.Free(r))
	}
	return o
}

// above yields the hungry sources of a higher priority.
func (t *turns) above(priority int32) iter.Seq2[object.Key, *offer] {
	return func(yield func(object.Key, *offer) bool) {
		for other, sources := range t.hungry {
			if other <= priority {
				continue
			}
			for key, refused := range sources {
				if !yield(key, refused) {
					return
				}
			}
		}
	}
}

// RoomChanged wakes the sources that wait for room, or whose replicas may be waiting for a node.
func (e *Engine) RoomChanged(string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.wakeHungry()
}

func (e *Engine) wakeHungry() {
	for _, sources := range e.turns.hungry {
		e.wake(queue.Backlog, slices.Collect(maps.Keys(sources))...)
	}
}

// awaitTurn returns errNotItsTurn if taking room now would be unfair to a member or to another source.
func (p *pass) awaitTurn(priority int32) error {
	p.wakeBetters(priority)
	for _, member := range p.fleet.peers {
		if p.now.Sub(member.connected) < capacityPatience && !member.notReady() && member.state.Capacity.Awaited() {
			return errNotItsTurn
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.turns.restoring) > 0 && p.now.Sub(p.started) < restorePatience {
		return errNotItsTurn
	}
	for key := range p.turns.above(priority) {
		if it := p.items[key]; it != nil && !it.faulty && (it.stale || it.busy) {
			return errNotItsTurn
		}
	}
	return nil
}

// wakeBetters wakes the unplaced sources of higher priority for which room has grown,
// since Free shows new room up to a second before RoomChanged tells of it.
func (p *pass) wakeBetters(priority int32) {
	p.mu.Lock()
	betters := maps.Collect(p.turns.above(priority))
	p.mu.Unlock()
	for key, refused := range betters {
		if refused != nil && p.fleet.offer(refused.requirements).free > refused.free {
			p.Wake(queue.Routine, key)
		}
	}
}

// noteHunger follows a pass that succeeded. It needs the engine's lock.
func (p *pass) noteHunger() {
	hungry := p.turns.hungry
	p.turns.restoring.Delete(p.key)
	for priority, sources := range hungry {
		if delete(sources, p.key); len(sources) == 0 {
			delete(hungry, priority)
		}
	}
	if p.record == nil || !competes(p.intent) {
		return
	}
	var refused *offer
	switch unplaced := p.Reason != ""; {
	case unplaced && takesRoom(p.intent):
		refused = new(p.offered)
	case !unplaced && (!takesRoom(p.intent) || p.outcome != nil && p.outcome.Healthy()):
		return
	}
	priority := p.intent.Rules.Priority
	if hungry[priority] == nil {
		hungry[priority] = map[object.Key]*offer{}
	}
	hungry[priority][p.key] = refused
}
