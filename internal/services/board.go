package services

import (
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
	"atoll.dev/atoll/internal/services/plan"
)

// board is what the hub knows of every export. No method waits for a member.
type board struct {
	mu sync.RWMutex
	// seats are the members of the cluster set.
	seats map[string]*seat
	// exporters are the seats that have a posting, by service.
	exporters map[types.NamespacedName]sets.Set[string]
	// down tells of every member, in the set or not, whether it is down.
	down map[string]bool
	// lost are the members that count towards the hub's being cut off.
	lost   sets.Set[string]
	cutOff bool
	// reconnected is when the hub last ceased to be cut off.
	reconnected time.Time
	// aliases are the services that have a ServiceImport on the hub. It is nil until they are known.
	aliases sets.Set[types.NamespacedName]
}

type seat struct {
	uid types.UID
	// exports is nil until the member's have been listed, which is not the same as there being none.
	exports map[types.NamespacedName]*posting
	// blind is set while that list may be out of date.
	blind blindness
	// The rest is the session's, and nil without one.
	queue   *queue.Queue
	imports map[types.NamespacedName]*outcome
	// remembered are the keys of the imports that it found on the member, by exporter.
	remembered map[string][]object.Key
}

// posting is one export.
type posting struct {
	// export is the object that was read, or nil until it has been.
	export *object.Object
	plan.Reading
	blind blindness
}

// blindness says since when and why something cannot be seen. It is zero for what can be, or has yet to be tried.
type blindness struct {
	since time.Time
	why   string
}

// extend keeps the start of an outage whose cause changes. It reports whether the outage is new.
func (b *blindness) extend(since time.Time, why string) (began bool) {
	if b.why, began = why, b.since.IsZero(); began {
		b.since = since
	}
	return began
}

func newBoard() *board {
	return &board{
		seats: map[string]*seat{}, exporters: map[types.NamespacedName]sets.Set[string]{},
		down: map[string]bool{}, lost: sets.Set[string]{},
	}
}

// setMember takes a member's state, which is nil if it is gone.
func (b *board) setMember(name string, state *member.State, seated bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if delete(b.down, name); state != nil {
		b.down[name] = !state.NotReadySince.IsZero()
	}
	if s := b.seats[name]; s != nil && (!seated || s.uid != state.Cluster.UID) {
		b.wakeFor(name)
		for service := range s.exports {
			b.unlist(name, service)
		}
		delete(b.seats, name)
	}
	if seated && b.seats[name] == nil {
		b.seats[name] = &seat{uid: state.Cluster.UID}
	}
	if s := b.seats[name]; seated && state.Probed && state.Conn == nil {
		s.queue, s.imports, s.remembered = nil, nil, nil
		b.lose(name, state.NotReadySince, "is unreachable: "+state.Why)
	}
	b.recount(name)
}

// recount keeps track of whether the hub has lost most members, given news of one.
// One whose watch has failed counts at once, since its grace may run out before it is found to be down.
func (b *board) recount(cluster string) {
	b.lost.Delete(cluster)
	if s := b.seats[cluster]; b.down[cluster] || s != nil && s.exports != nil && !s.blind.since.IsZero() {
		b.lost.Insert(cluster)
	}
	cutOff := len(b.lost) >= 2 && 2*len(b.lost) > len(b.down)
	if cutOff == b.cutOff {
		return
	}
	if b.cutOff = cutOff; !cutOff {
		b.reconnected = time.Now()
	}
	b.wake(everyImportKey)
}

// lose takes note that nothing of a seat's can be seen.
func (b *board) lose(cluster string, since time.Time, why string) {
	s := b.seats[cluster]
	news := s.blind.extend(since, why)
	for _, p := range s.exports {
		news = p.blind.extend(since, why) || news
	}
	if news {
		b.wakeFor(cluster)
	}
}

func (b *board) enlist(cluster string, service types.NamespacedName) {
	s := b.seats[cluster]
	s.exports[service] = &posting{blind: s.blind}
	if b.exporters[service] == nil {
		b.exporters[service] = sets.Set[string]{}
	}
	b.exporters[service].Insert(cluster)
}

func (b *board) unlist(cluster string, service types.NamespacedName) {
	delete(b.seats[cluster].exports, service)
	if b.exporters[service].Delete(cluster).Len() == 0 {
		delete(b.exporters, service)
	}
}

// wakeFor wakes the imports that a seat exports to, or is remembered to. News of it concerns no others.
func (b *board) wakeFor(exporter string) {
	var exported []object.Key
	for service := range b.seats[exporter].exports {
		exported = append(exported, importKey(service))
	}
	for _, s := range b.seats {
		if keys := slices.Concat(exported, s.remembered[exporter]); len(keys) > 0 && s.queue != nil {
			s.queue.Add(queue.Backlog, keys...)
		}
	}
}

func (b *board) wake(key object.Key) {
	for _, s := range b.seats {
		s.wake(key)
	}
}

func (s *seat) wake(key object.Key) {
	if s.queue != nil {
		s.queue.Add(queue.Routine, key)
	}
}
