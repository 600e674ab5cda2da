// Package placement keeps the decisions of Open Cluster Management's Placements over the hub's Clusters,
// and the status of Placements, cluster sets and their bindings.
//
// A decision is made when it is asked for, so nobody acts on one that is older than what they have seen,
// and it is stored before it is given out. PlacementDecisions are served from memory.
package placement

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"

	"atoll.dev/atoll/api/ocm"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/placement/choice"
	"atoll.dev/atoll/internal/source/custody"
)

// Placements is their resource.
var Placements = object.Resource{Group: ocm.PlacementVersion.Group, Version: ocm.PlacementVersion.Version, Kind: "Placement", Plural: "placements"}

var (
	clusterSets = object.Resource{Group: Placements.Group, Version: ocm.ClusterSetVersion.Version, Kind: "ManagedClusterSet", Plural: "managedclustersets"}
	bindings    = object.Resource{Group: Placements.Group, Version: clusterSets.Version, Kind: "ManagedClusterSetBinding", Plural: "managedclustersetbindings"}
)

// Decider makes the decisions for one term of a leader, or for one plan.
type Decider struct {
	placements, sets, bindings *mirror.Mirror
	// changed hears that the decisions of a namespace, or of all for "", may have changed.
	changed func(namespace string)
	// keeper is nil in a plan, which writes nothing.
	keeper *keeper

	// mu is taken under the mirrors' locks, so no mirror may be called with it held.
	mu      sync.Mutex
	members map[string]*member.State
	// fleet is nil when members have changed.
	fleet   []choice.Cluster
	entries map[types.NamespacedName]*entry
	// usage counts the Placements that have chosen each cluster.
	usage map[string]int
}

// entry is what is known of one Placement.
type entry struct {
	// turn is held while deciding. The other fields are written under both it and the Decider's lock, but for current.
	turn   sync.Mutex
	memory choice.Memory
	// decision is that of the Placement in about, and current says that nothing else has changed since.
	decision *choice.Decision
	about    *object.Object
	current  bool
}

// Decision returns a Placement's, or nil if there is no such Placement. The pointer is the same for as long as nothing changes.
func (d *Decider) Decision(ctx context.Context, namespace, name string) (*choice.Decision, error) {
	placement, err := custody.Get(d.placements, namespace, name)
	if err != nil || placement.Object == nil {
		return nil, err
	}
	return d.decide(ctx, placement.Object)
}

func (d *Decider) decide(ctx context.Context, placement *object.Object) (*choice.Decision, error) {
	key := types.NamespacedName{Namespace: placement.Namespace, Name: placement.Name}
	e := d.entry(key)
	e.turn.Lock()
	defer e.turn.Unlock()
	expired := e.decision != nil && !e.decision.Due.IsZero() && !time.Now().Before(e.decision.Due)
	if d.setCurrent(e, true) && !expired && e.about.UID == placement.UID && e.about.Generation >= placement.Generation {
		return e.decision, nil
	}

	decision, err := d.choose(placement, e.memory)
	if err == nil && d.keeper != nil && !decision.Equal(&e.memory) {
		err = d.keeper.store.put(ctx, key, &decision.Memory)
	}
	if err != nil {
		d.setCurrent(e, false)
		return nil, err
	}
	d.mu.Lock()
	d.remember(e, decision.Memory)
	e.decision, e.about = decision, placement
	d.mu.Unlock()
	if expired {
		d.changed(key.Namespace)
	}
	return decision, nil
}

func (d *Decider) choose(placement *object.Object, last choice.Memory) (*choice.Decision, error) {
	var p ocm.Placement
	if err := object.Unmarshal(placement.JSON, &p); err != nil {
		return nil, err
	}
	bound, err := d.boundTo(p.Namespace)
	if err != nil {
		return nil, err
	}
	d.mu.Lock()
	request := choice.Request{Spec: &p.Spec, Sets: bound, Clusters: d.clusters(), Usage: maps.Clone(d.usage), Last: last, Now: time.Now()}
	d.mu.Unlock()
	for _, cluster := range last.Chosen {
		request.Usage[cluster]--
	}
	return choice.Decide(request), nil
}

// boundTo returns the cluster sets that a namespace may draw on.
func (d *Decider) boundTo(namespace string) (map[string]choice.Set, error) {
	if err := cmp.Or(d.sets.Err(), d.bindings.Err()); err != nil {
		return nil, fmt.Errorf("%w: %w", engine.ErrNotYet, err)
	}
	bound := map[string]choice.Set{}
	for _, set := range all(d.sets) {
		binding, err := custody.Get(d.bindings, namespace, set.Name)
		if err == nil && binding.Object != nil && !binding.Deleting() && !set.Deleting() {
			bound[set.Name], err = testOf(set)
		}
		if err != nil {
			return nil, err
		}
	}
	return bound, nil
}

func testOf(set *object.Object) (choice.Set, error) {
	var decoded clusterv1beta2.ManagedClusterSet
	if err := object.Unmarshal(set.JSON, &decoded); err != nil {
		return nil, err
	}
	return choice.SetOf(&decoded), nil
}

func all(m *mirror.Mirror) (objects []*object.Object) {
	m.Each(func(o *object.Object) { objects = append(objects, o) })
	return objects
}

// Last returns a Placement's latest decision without making one, or nil.
func (d *Decider) Last(namespace, name string) *choice.Decision {
	d.mu.Lock()
	defer d.mu.Unlock()
	if e := d.entries[types.NamespacedName{Namespace: namespace, Name: name}]; e != nil {
		return e.decision
	}
	return nil
}

func (d *Decider) entry(key types.NamespacedName) *entry {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.entries[key] == nil {
		d.entries[key] = &entry{}
	}
	return d.entries[key]
}

func (d *Decider) setCurrent(e *entry, current bool) (was bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	was, e.current = e.current, current
	return was
}

// remember needs the lock.
func (d *Decider) remember(e *entry, memory choice.Memory) {
	for _, cluster := range e.memory.Chosen {
		if d.usage[cluster]--; d.usage[cluster] == 0 {
			delete(d.usage, cluster)
		}
	}
	for _, cluster := range memory.Chosen {
		d.usage[cluster]++
	}
	e.memory = memory
}
