// Package occupancy counts the copies that ledgers list on each cluster, in the groups that a removal may
// have to wait for: a Namespace outlasts what is in it, and a ConfigMap the workloads that refer to it.
package occupancy

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
)

// Group picks some of a cluster's copies. The zero Group has them all.
type Group struct {
	relation relation
	to       object.Key
}

type relation int8

const (
	in relation = iota + 1
	needing
	runBy
)

// In returns the group of the copies in a Namespace, or of a CRD.
func In(container object.Key) Group { return Group{in, container} }

// Needing returns the group of the copies that refer to an object.
func Needing(needed object.Key) Group { return Group{needing, needed} }

// WorkloadsOf returns the group of the copies that run Pods under the policy with an id.
func WorkloadsOf(policy string) Group { return Group{runBy, object.Key{Name: policy}} }

type place struct {
	Group
	cluster string
}

// Index is not safe for concurrent use.
type Index struct {
	// counts are by cluster, and never zero.
	counts  map[Group]map[string]int
	waiters map[place]sets.Set[object.Key]
	total   int
}

// New returns an empty Index.
func New() *Index {
	return &Index{counts: map[Group]map[string]int{}, waiters: map[place]sets.Set[object.Key]{}}
}

// Clone returns an Index that shares nothing with this one.
func (x *Index) Clone() *Index {
	clone := New()
	for group, counts := range x.counts {
		clone.counts[group] = maps.Clone(counts)
	}
	for at, waiters := range x.waiters {
		clone.waiters[at] = waiters.Clone()
	}
	clone.total = x.total
	return clone
}

// Total counts the copies on all clusters.
func (x *Index) Total() int { return x.total }

// Has reports whether a cluster has any copy of a group.
func (x *Index) Has(cluster string, group Group) bool {
	return x.counts[group][cluster] > 0
}

// Await is like Has, and makes the Update that empties the group return the source.
func (x *Index) Await(cluster string, group Group, source object.Key) bool {
	if !x.Has(cluster, group) {
		return false
	}
	at := place{group, cluster}
	if x.waiters[at] == nil {
		x.waiters[at] = sets.Set[object.Key]{}
	}
	x.waiters[at].Insert(source)
	return true
}

// Update takes in the binding.Changes between two records, and returns the sources whose wait is over.
func (x *Index) Update(last, next *binding.Record, changes []binding.Pair) (woken []object.Key) {
	var before, after []Group
	for _, pair := range changes {
		before, after = appendGroups(before[:0], last, pair.Before), appendGroups(after[:0], next, pair.After)
		if slices.Equal(before, after) {
			continue
		}
		cluster := pair.Either().Cluster
		for _, group := range after {
			x.enter(place{group, cluster})
		}
		for _, group := range before {
			woken = append(woken, x.leave(place{group, cluster})...)
		}
	}
	return woken
}

// appendGroups adds those that a record's copy is in.
func appendGroups(groups []Group, record *binding.Record, c binding.Listing) []Group {
	if c.Copy == nil {
		return groups
	}
	if groups = append(groups, Group{}); c.Watched {
		// It may not even exist, and nothing waits for it to leave.
		return groups
	}
	for _, container := range kind.Containers(*c.Object) {
		groups = append(groups, In(container))
	}
	for _, need := range c.Needs {
		groups = append(groups, Needing(need))
	}
	if record.Runs && c.Policy != "" {
		groups = append(groups, WorkloadsOf(c.Policy))
	}
	return groups
}

func (x *Index) enter(at place) {
	counts := x.counts[at.Group]
	if counts == nil {
		counts = map[string]int{}
		x.counts[at.Group] = counts
	}
	if counts[at.cluster]++; at.Group == (Group{}) {
		x.total++
	}
}

// leave returns those who waited for the place, if it is now empty.
func (x *Index) leave(at place) []object.Key {
	if at.Group == (Group{}) {
		x.total--
	}
	counts := x.counts[at.Group]
	if counts[at.cluster]--; counts[at.cluster] > 0 {
		return nil
	}
	if delete(counts, at.cluster); len(counts) == 0 {
		delete(x.counts, at.Group)
	}
	waiters := x.waiters[at]
	delete(x.waiters, at)
	return waiters.UnsortedList()
}
