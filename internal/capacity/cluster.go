// Package capacity estimates how many more replicas fit on a cluster.
//
// A Cluster is told of one member's nodes and Pods, and of the replicas that are on their way
// to it. It sets aside room for what has no node yet, and counts node by node what fits in the
// rest. It does no I/O and keeps no API object: what it holds does not grow with their size.
//
// The count is an upper bound. It knows nothing of Pod affinity, topology spread, volumes or quotas.
package capacity

import (
	"sync"

	"atoll.dev/atoll/internal/object"
)

// Cluster is the room on one member. It is safe for concurrent use.
type Cluster struct {
	changed func()
	// origin is set in a Fork.
	origin *Cluster

	mu                sync.Mutex
	nodeList, podList listing
	// hosts has an entry for each node, and for each name that a Pod is bound to.
	hosts map[text]*host
	pods  map[string]Pod
	// unbound counts the Pods that have no node, by what they need.
	unbound map[need]int64
	// stuck holds the unschedulable Pods by namespace.
	stuck        map[string]map[*stuck]struct{}
	reservations map[object.Key]reservation
	// reserved is the number of the latest reservation.
	reserved uint64

	// These follow from the fields above. They are nil once out of date, until they are next needed.
	index *index
	plan  *plan
}

// listing is how well a Cluster knows its nodes, or its Pods.
type listing int

const (
	awaited listing = iota
	listed
	lost
)

// New returns a Cluster that awaits its first lists. It calls changed when room may have grown,
// when it gains or loses sight of the member, and when a Pod has become unschedulable. The call is made under
// the Cluster's lock, so it must be quick and not call the Cluster.
func New(changed func()) *Cluster {
	c := &Cluster{changed: changed, reservations: map[object.Key]reservation{}}
	c.empty()
	return c
}

func (c *Cluster) empty() {
	c.nodeList, c.podList = awaited, awaited
	c.hosts, c.index = map[text]*host{}, nil
	c.dropPods()
}

// Reset forgets the nodes and Pods and awaits new lists. Reservations stay.
func (c *Cluster) Reset() {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.noteSight()()
	c.empty()
}

// LoseNodes notes that the nodes cannot be seen, until they are next replaced.
func (c *Cluster) LoseNodes() { c.lose(&c.nodeList) }

// LosePods notes that the Pods cannot be seen, until they are next replaced.
func (c *Cluster) LosePods() { c.lose(&c.podList) }

func (c *Cluster) lose(l *listing) {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.noteSight()()
	*l = lost
}

// Awaited reports whether the Cluster's room is unknown only because its first lists have yet to come.
// On a member that is Ready, that is worth a short wait.
func (c *Cluster) Awaited() bool {
	c = c.source()
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.sight() == awaited
}

func (c *Cluster) sight() listing {
	if c.nodeList == lost || c.podList == lost {
		return lost
	}
	return min(c.nodeList, c.podList)
}

// noteSight returns a function that calls changed if the sight is no longer what it is now.
func (c *Cluster) noteSight() func() {
	before := c.sight()
	return func() {
		if c.sight() != before {
			c.changed()
		}
	}
}

// grew passes on the news that more may fit, unless nobody could make use of it.
func (c *Cluster) grew() {
	if c.sight() == listed {
		c.changed()
	}
}
