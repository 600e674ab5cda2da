package engine

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/engine/occupancy"
	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
	"atoll.dev/atoll/internal/schedule"
)

const (
	whyNotReady = "is not ready or cannot be reached"
	// unjoinPoll is how often a terminating Cluster is checked for copies that have yet to leave.
	unjoinPoll = 100 * time.Millisecond
)

// Deliverer is a deliver.Deliverer, or stands in for the one in a member's agent.
type Deliverer interface {
	Run(context.Context)
	Connect(mirror.Client)
	Disconnect(why string)
	Set(deliver.Want, deliver.Past, queue.Priority) deliver.Report
	Report(object.Key) (deliver.Want, deliver.Report)
	Forget(object.Key)
}

// peer is one member as the engine knows it.
type peer struct {
	state     *member.State
	deliverer Deliverer
	stop      context.CancelFunc
	// leaving says that the Cluster is being deleted, and purge that its copies are to be too.
	leaving, purge bool
	// reached says that the member has been Ready. One that awaits its agent is no sign of an outage.
	reached bool
	// connected is when the engine last heard of the member, or of a new connection to it.
	connected time.Time
	// relabelled is when the engine last saw a change in what selectors go by.
	relabelled time.Time
}

func (p peer) draining() bool {
	return slices.ContainsFunc(p.state.Taints, func(t corev1.Taint) bool { return t.Key == atoll.DrainTaint })
}

func selectsAlike(a, b *cluster.Cluster) bool {
	return maps.Equal(a.Labels, b.Labels) && a.Spec.Provider == b.Spec.Provider && a.Spec.Region == b.Spec.Region && slices.Equal(a.Spec.Zones, b.Spec.Zones)
}

// notReady goes by the taint, which holds across a restart of the hub.
func (p peer) notReady() bool {
	return p.state != nil && slices.ContainsFunc(p.state.Taints, func(t corev1.Taint) bool { return t.Key == cluster.TaintNotReady })
}

// fleet is a snapshot of the members. It is shared and never changed.
type fleet struct {
	peers    map[string]peer
	clusters []schedule.Cluster // in order of name
	// troubled are the members that are down or have a NoExecute taint.
	troubled []string
	// cutOff says that most members are down, which is likelier to be the hub's own fault.
	cutOff bool
	// reconnected is when that last ended.
	reconnected time.Time
	// relabelled is the latest of the peers'.
	relabelled time.Time
}

func (f *fleet) cluster(name string) *schedule.Cluster {
	i, _ := slices.BinarySearchFunc(f.clusters, name, func(c schedule.Cluster, name string) int { return strings.Compare(c.Name, name) })
	return &f.clusters[i]
}

// stays reports whether a cluster is joined and not leaving.
func (f *fleet) stays(name string) bool {
	p, joined := f.peers[name]
	return joined && !p.leaving
}

// SetMember takes a member's new state, or nil once its Cluster is gone.
// Calls for one name must not overlap.
func (e *Engine) SetMember(members Members, name string, state *member.State) {
	e.mu.Lock()
	defer e.mu.Unlock()
	before, known := e.peers[name]
	if known && (state == nil || state.Cluster.UID != before.state.Cluster.UID) {
		before.stop()
		delete(e.peers, name)
		before, known = peer{}, false
	}
	if state != nil {
		p := before
		if !known {
			p.deliverer = e.options.Deliverer(state, deliver.Options{
				Mark:    e.options.Renderer.Mark(),
				Changed: func(key object.Key) { e.tellAll(slot{key, name}) },
				Recheck: func() { members.Recheck(name) },
			})
			p.stop = e.start(p.deliverer.Run)
		}
		p.state, p.leaving = state, state.Cluster.DeletionTimestamp != nil
		p.reached = p.reached || state.Conn != nil || state.Cluster.Spec.ID != "" || member.HasBeenReady(state.Cluster)
		p.purge = state.Cluster.Annotations[atoll.PurgeAnnotation] == "true"
		if !known || state.Conn != before.state.Conn {
			p.connected = time.Now()
		}
		if known && !selectsAlike(before.state.Cluster, state.Cluster) {
			p.relabelled = time.Now()
		}
		p.connect(before.state)
		if p.leaving && !before.leaving {
			e.start(func(ctx context.Context) { e.unjoin(ctx, members, name) })
		}
		e.peers[name] = p
	}
	e.fleet = nil
	e.wakeAll()
}

func (p peer) connect(before *member.State) {
	switch conn := p.state.Conn; {
	case conn != nil && (before == nil || before.Conn != conn):
		p.deliverer.Connect(conn.Client())
	case conn == nil && p.state.Probed:
		p.deliverer.Disconnect("is unreachable: " + p.state.Why)
	}
}

// unjoin releases a terminating Cluster once no ledger lists it.
func (e *Engine) unjoin(ctx context.Context, members Members, name string) {
	_ = wait.PollUntilContextCancel(ctx, unjoinPoll, false, func(ctx context.Context) (bool, error) {
		e.mu.Lock()
		listed := e.occupancy.Has(name, occupancy.Group{})
		e.mu.Unlock()
		return !listed && members.Release(ctx, name) == nil, nil
	})
}

// snapshot must be called with the engine's lock held.
func (e *Engine) snapshot() *fleet {
	if e.fleet != nil {
		return e.fleet
	}
	f := &fleet{peers: maps.Clone(e.peers), clusters: make([]schedule.Cluster, 0, len(e.peers))}
	down, reached := 0, 0
	for _, name := range slices.Sorted(maps.Keys(e.peers)) {
		p := e.peers[name]
		if p.reached {
			if reached++; p.notReady() {
				down++
			}
		}
		if p.notReady() || slices.ContainsFunc(p.state.Taints, func(t corev1.Taint) bool { return t.Effect == corev1.TaintEffectNoExecute }) {
			f.troubled = append(f.troubled, name)
		}
		if p.relabelled.After(f.relabelled) {
			f.relabelled = p.relabelled
		}
		f.clusters = append(f.clusters, p.cluster())
	}
	if f.cutOff = down >= 2 && 2*down > reached; e.cutOff && !f.cutOff {
		e.reconnected = time.Now()
	}
	e.fleet, e.cutOff, f.reconnected = f, f.cutOff, e.reconnected
	return f
}

// cluster returns the member as the scheduler sees it.
func (p peer) cluster() schedule.Cluster {
	c, apis := p.state.Cluster, p.state.APIs
	return schedule.Cluster{
		Name: c.Name, Labels: c.Labels, Provider: c.Spec.Provider, Region: c.Spec.Region, Zones: c.Spec.Zones,
		Taints: p.state.Taints, Terminating: p.leaving,
		Serves: func(gvk schema.GroupVersionKind) bool {
			_, ok := apis.Resource(gvk)
			return ok
		},
	}
}
