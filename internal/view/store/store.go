// Package store keeps the fleet's objects of one kind, and their recent history. It does no I/O.
//
// Every change, of any cluster, is one event in a journal. Events are numbered by revision, and each
// also moves its cluster to a new position, so a revision and a vector of positions both name a point.
// A snapshot is a copy-on-write clone from which the events after its point are undone. So a pager
// or a watcher holds nothing in the store, and a slow one delays nobody: when the journal has
// moved past it, it gets ErrExpired.
package store

import (
	"errors"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"

	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/view/item"
	"atoll.dev/atoll/internal/view/version"
)

// maxWeight bounds what one cluster can make a store hold. It is room for about 250,000 Pods.
const maxWeight = 256 << 20

var (
	// ErrExpired says that a point is too old, or was never this store's.
	ErrExpired = errors.New("the version has expired")
	// ErrFull refuses an item of a cluster that has too many.
	ErrFull = errors.New("it has more of them than the 256 MiB that the hub will keep")
)

// Namespaces is a set of namespaces, in which "" stands for all.
type Namespaces = sets.Set[string]

func covers(namespaces Namespaces, namespace string) bool {
	return namespaces.Has("") || namespaces.Has(namespace)
}

// Store holds one kind. A cluster must be given a Scope before it is written to.
type Store struct {
	Kind *item.Kind

	mu      sync.Mutex
	shards  map[string]*shard
	journal journal
	// highest is the latest version at which each cluster was seen. It outlasts a cluster's leaving, so that no position recurs.
	highest map[string]string
}

// shard is one cluster's part of a store.
type shard struct {
	cluster              string
	objects              objects
	weight               int
	followed, registered Namespaces
	// position is empty until the first event.
	position string
}

// New returns an empty store.
func New(kind *item.Kind) *Store {
	return &Store{Kind: kind, shards: map[string]*shard{}, journal: newJournal(), highest: map[string]string{}}
}

// Apply takes in an event of a member's watch.
func (s *Store) Apply(kind watch.EventType, i *item.Item) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	sh := s.shards[i.Cluster]
	if kind != watch.Deleted {
		return s.put(sh, i, true)
	}
	if before := sh.objects.get(i.Key); before != nil {
		s.record(sh, &Event{Before: before, After: i, Gone: true}, s.reach(sh, i.Version))
	}
	return nil
}

// put stores an item. If it is in order, the member has no earlier change that the store lacks.
func (s *Store) put(sh *shard, i *item.Item, inOrder bool) error {
	before := sh.objects.get(i.Key)
	switch {
	case before != nil && before.Same(i):
		return nil
	case sh.weight+i.Weight()-weigh(before) > maxWeight:
		return ErrFull
	case before != nil && before.UID != i.UID:
		s.drop(sh, before)
		before = nil
	}
	position := s.local(i.Version)
	if inOrder {
		position = s.reach(sh, i.Version)
	}
	i.Revision, i.Registered = s.journal.next(), covers(sh.registered, i.Namespace)
	s.record(sh, &Event{Before: before, After: i}, position)
	return nil
}

// drop removes an item whose deletion was not seen.
func (s *Store) drop(sh *shard, i *item.Item) {
	s.record(sh, &Event{Before: i, After: i, Gone: true}, s.local(i.Version))
}

// reach returns the position for the next event, with which a watch or a list gets to a member's version.
// That version alone will do if it is new and no other watch of the cluster can be behind it.
func (s *Store) reach(sh *shard, memberVersion string) string {
	if highest := s.highest[sh.cluster]; highest != "" && !object.Newer(memberVersion, highest) || memberVersion == "" {
		return s.local(memberVersion)
	}
	if s.highest[sh.cluster] = memberVersion; len(sh.followed) > 1 {
		return s.local(memberVersion)
	}
	return memberVersion
}

func (s *Store) local(memberVersion string) string {
	return version.Local(memberVersion, s.journal.next())
}

func (s *Store) record(sh *shard, e *Event, position string) {
	e.Cluster, e.from, e.Position, sh.position = sh.cluster, sh.position, position, position
	sh.objects.replace(e.Before, e.left())
	sh.weight += weigh(e.left()) - weigh(e.Before)
	s.journal.largest = max(s.journal.largest, sh.weight)
	s.journal.append(e)
}

// Get returns the object at a key, or nil.
func (s *Store) Get(key item.Key) *item.Item {
	s.mu.Lock()
	defer s.mu.Unlock()
	if sh := s.shards[key.Cluster]; sh != nil {
		return sh.objects.get(key)
	}
	return nil
}

// Behind reports whether a vector has seen more of some cluster than the store has.
func (s *Store) Behind(v version.Vector) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for cluster, position := range v {
		if object.Newer(position, s.highest[cluster]) {
			return true
		}
	}
	return false
}

func weigh(i *item.Item) int {
	if i == nil {
		return 0
	}
	return i.Weight()
}
