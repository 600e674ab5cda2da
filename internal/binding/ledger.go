package binding

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
)

// Ledger lists every copy that may exist. A copy enters before the first write to its
// cluster, and leaves after its removal is confirmed. It is in order of the objects' keys.
type Ledger []Holding

// Holding lists the clusters that may hold one object, in order of name.
type Holding struct {
	Object object.Ref `json:"object"`
	Copies []Copy     `json:"copies"`
}

// Copy is an object on one cluster.
type Copy struct {
	Cluster string `json:"cluster"`
	// UID is empty until the copy has been seen.
	UID types.UID `json:"uid,omitzero"`
	// Replicas is the count that the copy is sent. It exceeds the cluster's share while a move waits.
	Replicas int32 `json:"replicas,omitzero"`
	// Labels carry the state that a failover preserved.
	Labels map[string]string `json:"labels,omitempty"`

	// Needs are the objects that the copy refers to, or did until a rollout that has yet to end.
	Needs []object.Key `json:"needs,omitempty"`
	// Policy is the id of the policy that last wanted the copy.
	Policy string `json:"policy,omitzero"`
	// Attached means that the copy is there only because others needed it.
	Attached bool `json:"attached,omitzero"`
	// Keep means that a workload left running on the member needs the copy, so it is never deleted.
	Keep bool `json:"keep,omitzero"`

	// Orphan means that the source let go of the copy, and asked for it to stay.
	Orphan bool `json:"orphan,omitzero"`
	// Watched means that the object is only looked at, and is not ours to change or remove.
	Watched bool `json:"watched,omitzero"`
	// Rank puts the source behind those whose ledgers had the same copy first.
	Rank int32 `json:"rank,omitzero"`

	// Unhealthy is since when the copy has been, under application failover.
	Unhealthy time.Time `json:"unhealthy,omitzero"`
	// The rest are pointers because few copies have them. What they point to is never changed.
	Evicted *Eviction `json:"evicted,omitzero"`
	// Deselected is set while the removal guard keeps the copy.
	Deselected *Deselection `json:"deselected,omitzero"`
	// Final is the last word of a copy that ran to its end, and must not be made again.
	Final *kind.Observation `json:"final,omitzero"`
}

// Equal is reflect.DeepEqual at a small part of the cost, which every decision pays for every copy.
func (c *Copy) Equal(o *Copy) bool {
	return c.Cluster == o.Cluster && c.UID == o.UID && c.Replicas == o.Replicas && maps.Equal(c.Labels, o.Labels) &&
		slices.Equal(c.Needs, o.Needs) && c.Policy == o.Policy && c.Attached == o.Attached && c.Keep == o.Keep &&
		c.Orphan == o.Orphan && c.Watched == o.Watched && c.Rank == o.Rank && c.Unhealthy.Equal(o.Unhealthy) &&
		ptr.Equal(c.Evicted, o.Evicted) && ptr.Equal(c.Deselected, o.Deselected) && ptr.Equal(c.Final, o.Final)
}

// Guarded reports whether the removal guard keeps the copy until a person agrees.
func (c *Copy) Guarded() bool {
	return c.Deselected != nil && c.Deselected.Hold != ""
}

// Eviction says when and why a copy was told to leave its cluster.
type Eviction struct {
	Since time.Time `json:"since"`
	// Application tells an unhealthy application from a tainted or dead cluster.
	Application bool `json:"application,omitzero"`
}

// Deselection says when and why labels or a selector dropped a copy's cluster.
type Deselection struct {
	Since time.Time `json:"since"`
	Cause string    `json:"cause"`
	// Tenant is the namespace in which the change was made, if it was made in one.
	Tenant string `json:"tenant,omitzero"`
	// Hold names the batch that waits for approval. Without it, the removals have yet to be counted.
	Hold string `json:"hold,omitzero"`
}

// All yields each copy with its object, in the ledger's order.
func (l Ledger) All() iter.Seq2[object.Ref, *Copy] {
	return func(yield func(object.Ref, *Copy) bool) {
		for _, holding := range l {
			for i := range holding.Copies {
				if !yield(holding.Object, &holding.Copies[i]) {
					return
				}
			}
		}
	}
}

// Len counts the copies.
func (l Ledger) Len() (n int) {
	for _, holding := range l {
		n += len(holding.Copies)
	}
	return n
}

// Find returns a copy, or nil.
func (l Ledger) Find(key object.Key, cluster string) *Copy {
	if i, found := l.search(key); found {
		if j, found := l[i].search(cluster); found {
			return &l[i].Copies[j]
		}
	}
	return nil
}

func (l Ledger) search(key object.Key) (int, bool) {
	return slices.BinarySearchFunc(l, key, func(h Holding, key object.Key) int { return h.Object.Key().Compare(key) })
}

func (h Holding) search(cluster string) (int, bool) {
	return slices.BinarySearchFunc(h.Copies, cluster, func(c Copy, name string) int { return strings.Compare(c.Cluster, name) })
}

// Filter returns a new ledger with the copies that keep accepts, which it may also edit.
// It calls keep in the ledger's order.
func (l Ledger) Filter(keep func(object.Ref, *Copy) bool) Ledger {
	var next Ledger
	for _, holding := range l {
		copies := make([]Copy, 0, len(holding.Copies))
		for i := range holding.Copies {
			if copies = append(copies, holding.Copies[i]); !keep(holding.Object, &copies[len(copies)-1]) {
				copies = copies[:len(copies)-1]
			}
		}
		if len(copies) > 0 {
			next = append(next, Holding{Object: holding.Object, Copies: copies})
		}
	}
	return next
}

// Enter makes sure that a ledger which is not shared yet lists an object on the clusters.
func (l Ledger) Enter(ref object.Ref, clusters []string) Ledger {
	i, found := l.search(ref.Key())
	if !found {
		if len(clusters) == 0 {
			return l
		}
		l = slices.Insert(l, i, Holding{})
	}
	holding := &l[i]
	holding.Object, holding.Copies = ref, slices.Grow(holding.Copies, max(len(clusters)-len(holding.Copies), 0))
	for _, cluster := range clusters {
		if at, found := holding.search(cluster); !found {
			holding.Copies = slices.Insert(holding.Copies, at, Copy{Cluster: cluster})
		}
	}
	return l
}
