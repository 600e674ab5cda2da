// Package binding holds the one stored record that each source object has:
// the decision about it, and the ledger of what members may hold because of it.
package binding

import (
	"iter"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/rollout"
	"atoll.dev/atoll/internal/schedule"
)

// Record is a source's binding. Its JSON is part of the data folder's format.
// A Record that has been shared is never changed.
type Record struct {
	// Name is unique among the records of the source's namespace.
	Name    string    `json:"name"`
	ID      types.UID `json:"id"`
	Created time.Time `json:"created"`

	Source   Source `json:"source"`
	Decision `json:"decision"`
	// Generation counts decisions, and Decided is when the last was made.
	Generation int64     `json:"generation"`
	Decided    time.Time `json:"decided"`

	Ledger Ledger `json:"ledger,omitempty"`
	// Undo is the choice that labels or a selector have ended, for as long as the removal guard keeps any of its copies.
	Undo *schedule.Last `json:"undo,omitzero"`
	// Rollout is set if changes to the source move in stages: its own, or those of a workload that needs it.
	Rollout *rollout.State `json:"rollout,omitzero"`
}

// Copies yields those of the ledger. A nil Record has none.
func (r *Record) Copies() iter.Seq2[object.Ref, *Copy] {
	if r == nil {
		return Ledger{}.All()
	}
	return r.Ledger.All()
}

// Source is the object that a user wrote.
type Source struct {
	object.Ref `json:"ref"`
	UID        types.UID `json:"uid"`
	// Revision stands for the content that Rules were last taken for.
	Revision string `json:"revision,omitzero"`
}

// Decision says where a source's objects belong.
type Decision struct {
	Rules Rules `json:"rules"`
	// Runs says that the objects run Pods, which other objects of their policy may serve.
	Runs     bool  `json:"runs,omitzero"`
	Replicas int32 `json:"replicas,omitzero"`
	// Targets are in order of name. Affinity is the term of the placement that chose them.
	Targets  []schedule.Target `json:"targets,omitempty"`
	Affinity string            `json:"affinity,omitzero"`
	// Outdated means that Targets are to be chosen again when they can be: they are those of
	// an earlier placement, or a cluster was left out only for lack of an API.
	Outdated bool `json:"outdated,omitzero"`
	// Rebalance is when a fresh choice was last asked for, and Rebalancing says that it is still owed.
	Rebalance   time.Time `json:"rebalance,omitzero"`
	Rebalancing bool      `json:"rebalancing,omitzero"`
	// Required are the clusters, in order, on which other sources' workloads need the object.
	Required []string `json:"required,omitempty"`
	// Deleted means that the source was deleted, and so belongs nowhere.
	Deleted bool `json:"deleted,omitzero"`
}

// Target returns the decision's entry for a cluster.
func (d *Decision) Target(cluster string) (schedule.Target, bool) {
	i, found := slices.BinarySearchFunc(d.Targets, cluster, func(t schedule.Target, name string) int { return strings.Compare(t.Name, name) })
	if !found {
		return schedule.Target{}, false
	}
	return d.Targets[i], true
}

// Requires reports whether other sources need the object on a cluster.
func (d *Decision) Requires(cluster string) bool {
	_, found := slices.BinarySearch(d.Required, cluster)
	return found
}

// Wants reports whether a cluster should hold the object, for either reason.
func (d *Decision) Wants(cluster string) bool {
	_, targeted := d.Target(cluster)
	return targeted || d.Requires(cluster)
}

// Wanted returns, in order, the clusters that it Wants.
func (d *Decision) Wanted() []string {
	wanted := slices.Clone(d.Required)
	for _, target := range d.Targets {
		wanted = append(wanted, target.Name)
	}
	slices.Sort(wanted)
	return slices.Compact(wanted)
}

// Rules are what a source asks of the engine. They outlive the policy that they came from.
type Rules struct {
	// Claim is the policy that claims the source, if one does.
	Claim     Claim            `json:"claim,omitzero"`
	Placement policy.Placement `json:"placement"`
	// Everywhere overrules Placement with every cluster, ready or not.
	Everywhere bool `json:"everywhere,omitzero"`
	// Divided says that the targets of a source which names its own clusters share its replicas.
	Divided bool `json:"divided,omitzero"`
	// Executor is the member's user whose rights bound what is done there, if there is one.
	Executor string `json:"executor,omitzero"`
	// Near and Apart name the source's groups for workload affinity and anti-affinity.
	Near  string `json:"near,omitzero"`
	Apart string `json:"apart,omitzero"`
	// Priority orders sources that wait for room.
	Priority int32            `json:"priority,omitzero"`
	Failover *policy.Failover `json:"failover,omitzero"`
	// PropagateDeps sends what the objects need along with them.
	PropagateDeps bool `json:"propagateDeps,omitzero"`
	// Adopt allows taking over member objects that are not ours.
	Adopt bool `json:"adopt,omitzero"`
	// Preserve leaves the copies running when the source is deleted.
	Preserve bool `json:"preserve,omitzero"`
	// SuspendAll and Suspend forbid writes to every cluster, or to the named ones.
	SuspendAll bool     `json:"suspendAll,omitzero"`
	Suspend    []string `json:"suspend,omitempty"`
}

// Divides reports whether the targets share the replicas, rather than each having them all.
func (r *Rules) Divides() bool {
	return r.Divided || schedule.Divides(&r.Placement)
}

const defaultGrace = 10 * time.Minute

// Purge returns how an evicted copy is to go, and for how long it is kept even if unhealthy.
func (r *Rules) Purge(e *Eviction) (policy.PurgeMode, time.Duration) {
	switch failover := r.Failover; {
	case failover == nil:
	case e.Application && failover.Application != nil:
		if seconds := failover.Application.GracePeriodSeconds; seconds != nil {
			return failover.Application.PurgeMode, time.Duration(*seconds) * time.Second
		}
		return failover.Application.PurgeMode, defaultGrace
	case !e.Application && failover.Cluster != nil:
		return failover.Cluster.PurgeMode, defaultGrace
	}
	return policy.PurgeGracefully, defaultGrace
}

// Suspended reports whether writes to a cluster are forbidden.
func (r *Rules) Suspended(cluster string) bool {
	return r.SuspendAll || slices.Contains(r.Suspend, cluster)
}

// Claim names a policy. A cluster-wide one has no namespace.
type Claim struct {
	Namespace string `json:"namespace,omitzero"`
	Name      string `json:"name"`
	ID        string `json:"id"`
}

// String names the policy with its kind.
func (c Claim) String() string {
	if c.Namespace == "" {
		return "ClusterPropagationPolicy " + c.Name
	}
	return "PropagationPolicy " + c.Namespace + "/" + c.Name
}
