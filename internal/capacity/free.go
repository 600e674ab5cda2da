package capacity

import (
	"cmp"
	"maps"
	"slices"

	"atoll.dev/atoll/api/karmada/binding"
	"atoll.dev/atoll/internal/object"
)

const (
	// maxFree leaves room to add a count of replicas to it.
	maxFree = 1 << 30
	// maxAnswers bounds the answers that a plan remembers.
	maxAnswers = 4096
	// maxWaitingCost bounds the work on Pods that have no node, so that no member can hold up a decision.
	// It covers 100 different needs on 5,000 nodes, or 4,000 on 100. The rarest needs are left out.
	maxWaitingCost = maxIndexed / 2
)

// reservation is replicas that are on their way to the member.
type reservation struct {
	need     need
	replicas int64
	// number orders reservations, so that a later one finds the room that Free saw for it.
	number uint64
}

// plan gives nodes to the Pods and reservations that have none, and leaves the rest in each host's left.
// Each takes the first node by name on which it fits. One that fits nowhere takes nothing.
type plan struct {
	index *index
	// open is for each need the hosts that it has not filled.
	open map[need][]*host
	free map[need]int32
}

// Free returns how many more replicas with these requirements fit, or 0 while the nodes or the Pods are not listed.
// A nil r asks for a Pod slot and nothing else. The answer is remembered until something changes.
func (c *Cluster) Free(r *binding.ReplicaRequirements) int32 {
	n := needOf(r)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.detach(); c.sight() != listed {
		return 0
	}
	if c.plan == nil {
		c.plan = c.newPlan()
	}
	return c.plan.count(n)
}

// Reserve sets room aside for replicas that the member is yet to create.
// It replaces the owner's last reservation, and with no replicas removes it.
func (c *Cluster) Reserve(owner object.Key, r *binding.ReplicaRequirements, replicas int32) {
	var next reservation
	if replicas > 0 {
		next = reservation{need: needOf(r), replicas: int64(replicas)}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.detach()
	last, replaces := c.reservations[owner]
	if next.need == last.need && next.replicas == last.replicas || c.origin != nil && next.replicas < last.replicas {
		return
	}
	grows := !replaces || next.need == last.need && next.replicas > last.replicas
	if next.number = last.number; grows || next.need != last.need {
		c.reserved++
		next.number = c.reserved
	}
	if c.reservations[owner] = next; replicas <= 0 {
		delete(c.reservations, owner)
	}
	if replaces {
		c.plan = nil
	} else if c.plan != nil {
		c.plan.place(next.need, next.replicas)
	}
	if !grows {
		c.grew()
	}
}

func (c *Cluster) newPlan() *plan {
	if c.index == nil {
		c.index = newIndex(c.hosts)
	}
	for _, h := range c.index.usable {
		h.left = append(h.left[:0], h.spare...)
	}
	p := &plan{index: c.index, open: map[need][]*host{}, free: map[need]int32{}}
	budget := maxWaitingCost
	for _, n := range slices.SortedFunc(maps.Keys(c.unbound), c.commonestFirst) {
		if cost := c.index.cost(n.claim); cost <= budget {
			budget -= cost
			p.place(n, c.unbound[n])
		}
	}
	for _, r := range slices.SortedFunc(maps.Values(c.reservations), oldestFirst) {
		p.place(r.need, r.replicas)
	}
	return p
}

func (c *Cluster) commonestFirst(a, b need) int {
	if order := cmp.Compare(c.unbound[b], c.unbound[a]); order != 0 {
		return order
	}
	return a.compare(b)
}

func oldestFirst(a, b reservation) int { return cmp.Compare(a.number, b.number) }

func (p *plan) hosts(n need) []*host {
	if hosts, ok := p.open[n]; ok {
		return hosts
	}
	return p.index.match(n.claim)
}

func (p *plan) place(n need, replicas int64) {
	request, hosts := unpack(n.request), p.hosts(n)
	for ; len(hosts) > 0; hosts = hosts[1:] {
		if fit := min(hosts[0].left.holds(request), replicas); fit > 0 {
			hosts[0].left.take(request, fit)
			replicas -= fit
		}
		if replicas == 0 {
			break
		}
	}
	p.open[n] = hosts
	clear(p.free)
}

func (p *plan) count(n need) int32 {
	if free, ok := p.free[n]; ok {
		return free
	}
	request, sum := unpack(n.request), int64(0)
	for _, h := range p.hosts(n) {
		sum = min(sum+h.left.holds(request), maxFree)
	}
	if len(p.free) >= maxAnswers {
		clear(p.free)
	}
	p.free[n] = int32(sum)
	return int32(sum)
}
