package capacity

import "maps"

// Fork returns a Cluster for a plan, whose reservations are its own. They never shrink, since no Pod
// will come to take their place. It copies the nodes only once it is asked about room.
func (c *Cluster) Fork() *Cluster {
	return &Cluster{changed: func() {}, origin: c}
}

// source returns the Cluster that is told of nodes and Pods.
func (c *Cluster) source() *Cluster {
	if c.origin != nil {
		return c.origin
	}
	return c
}

// detach gives a fork all that a plan is made from. It needs the fork's lock.
func (c *Cluster) detach() {
	if c.origin == nil || c.hosts != nil {
		return
	}
	o := c.origin
	o.mu.Lock()
	defer o.mu.Unlock()
	c.nodeList, c.podList, c.reserved = o.nodeList, o.podList, o.reserved
	c.unbound, c.reservations = maps.Clone(o.unbound), maps.Clone(o.reservations)
	c.hosts = make(map[text]*host, len(o.hosts))
	for name, h := range o.hosts {
		// A host's node and spare are replaced, and never changed.
		c.hosts[name] = &host{node: h.node, spare: h.spare}
	}
}
