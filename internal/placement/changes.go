package placement

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/api/ocm"
	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/placement/choice"
)

func newDecider(changed func(namespace string)) *Decider {
	return &Decider{changed: changed, members: map[string]*member.State{}, entries: map[types.NamespacedName]*entry{}, usage: map[string]int{}}
}

// Fork returns a Decider that knows what this one does, reads only a draft, and stores nothing.
func (d *Decider) Fork(draft *mirror.Draft, changed func(namespace string)) *Decider {
	f := newDecider(changed)
	f.placements, f.sets, f.bindings = draft.Fork(d.placements, f.placementChanged), draft.Fork(d.sets, f.setChanged), draft.Fork(d.bindings, f.bindingChanged)
	d.mu.Lock()
	defer d.mu.Unlock()
	f.members, f.usage = maps.Clone(d.members), maps.Clone(d.usage)
	for key, e := range d.entries {
		f.entries[key] = &entry{memory: e.memory, decision: e.decision}
	}
	return f
}

func edited(before, after *object.Object) bool {
	return before == nil || after == nil || before.UID != after.UID || before.Generation != after.Generation || before.Deleting() != after.Deleting()
}

func (d *Decider) placementChanged(before, after *object.Object) {
	placement := cmp.Or(after, before)
	if d.keeper.add(Placements.Key(placement.Namespace, placement.Name)); edited(before, after) {
		d.changed(placement.Namespace)
	}
}

func (d *Decider) setChanged(before, after *object.Object) {
	if d.keeper.add(everySet); edited(before, after) {
		d.keeper.add(everyBinding)
		d.outdate("")
		d.changed("")
	}
}

func (d *Decider) bindingChanged(before, after *object.Object) {
	binding := cmp.Or(after, before)
	if d.keeper.add(bindings.Key(binding.Namespace, binding.Name)); edited(before, after) {
		d.outdate(binding.Namespace)
		d.changed(binding.Namespace)
	}
}

// SetMember takes a member's new state, or nil once its Cluster is gone. The engine then wakes every source by itself.
func (d *Decider) SetMember(name string, state *member.State) {
	d.mu.Lock()
	if d.members[name], d.fleet = state, nil; state == nil || state.Cluster.DeletionTimestamp != nil {
		delete(d.members, name)
	}
	d.mu.Unlock()
	d.keeper.add(everySet)
	d.outdate("")
}

// Member returns a member's state, or nil unless it is joined and stays.
func (d *Decider) Member(name string) *member.State {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.members[name]
}

func (d *Decider) outdate(namespace string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for key, e := range d.entries {
		if e.current && (namespace == "" || namespace == key.Namespace) {
			e.current = false
			d.keeper.add(Placements.Key(key.Namespace, key.Name))
		}
	}
}

// clusters needs the lock.
func (d *Decider) clusters() []choice.Cluster {
	if d.fleet == nil {
		for _, name := range slices.Sorted(maps.Keys(d.members)) {
			d.fleet = append(d.fleet, clusterOf(d.members[name]))
		}
	}
	return d.fleet
}

func clusterOf(state *member.State) choice.Cluster {
	spec := &state.Cluster.Spec
	c := choice.Cluster{
		Name: state.Cluster.Name, Labels: state.Cluster.Labels, Taints: state.Taints, Unprobed: !state.Probed,
		Claims:      labels.Set{ocm.ClaimID: spec.ID, ocm.ClaimPlatform: spec.Provider, ocm.ClaimRegion: spec.Region},
		Allocatable: func() corev1.ResourceList { return allocatable(state) },
	}
	maps.DeleteFunc(c.Claims, func(_, value string) bool { return value == "" })
	if !state.Probed && !member.HasBeenReady(state.Cluster) {
		// Once chosen, it would keep its place though it never answered.
		c.Taints = member.WithTaint(c.Taints, cluster.TaintNotReady, true)
	}
	return c
}

// allocatable falls back on what was stored, so that neither a restart nor an outage changes a score.
func allocatable(state *member.State) corev1.ResourceList {
	_, live := state.Capacity.Summary()
	return cmp.Or(live, state.Cluster.Status.ResourceSummary, &cluster.ResourceSummary{}).Allocatable
}
