// Package choice works out which clusters one of Open Cluster Management's Placements chooses,
// and in which groups. It does no I/O.
package choice

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"atoll.dev/atoll/api/ocm"
	"atoll.dev/atoll/internal/moment"
	"atoll.dev/atoll/internal/phrase"
)

// Cluster is what a Placement can tell of a member.
type Cluster struct {
	Name           string
	Labels, Claims labels.Set
	Taints         []corev1.Taint
	// Unprobed says that the taints are as they were stored, and that the member may have recovered since.
	Unprobed bool
	// Allocatable is called only for a Placement that ranks by it.
	Allocatable func() corev1.ResourceList
}

// Request is all that a choice follows from. Nothing in it may change afterwards.
type Request struct {
	// Spec is defaulted and valid.
	Spec *ocm.PlacementSpec
	// Sets are the cluster sets that exist and are bound to the namespace, by name.
	Sets map[string]Set
	// Clusters are in order of name.
	Clusters []Cluster
	// Usage counts the other Placements that have chosen each cluster.
	Usage map[string]int
	Last  Memory
	Now   time.Time
}

// Memory is what one choice leaves to the next. Its JSON is part of the data folder's format.
type Memory struct {
	// Chosen are in order of name.
	Chosen []string `json:"chosen,omitempty"`
	// Through has the cluster set by which each cluster was chosen. It goes on listing one that
	// was lost for lack of that set, or when nothing fitted.
	Through map[string]string `json:"through,omitempty"`
	// Basis is a digest of what the clusters were ranked on.
	Basis string `json:"basis,omitzero"`
}

// Equal reports whether nothing differs.
func (m *Memory) Equal(other *Memory) bool {
	return m.Basis == other.Basis && slices.Equal(m.Chosen, other.Chosen) && maps.Equal(m.Through, other.Through)
}

// Decision is a Placement's choice. It is never changed.
type Decision struct {
	Memory
	// Groups divide the chosen clusters, and are in the order of a rollout.
	Groups []Group
	// Reason and Message say why the Placement has not all that it asks for, or are empty.
	Reason, Message string
	// Due is when time alone may change the choice, or zero.
	Due time.Time

	sieve *sieve
}

// Decide makes a choice.
func Decide(r Request) *Decision {
	s := newSieve(r)
	d := &Decision{Memory: Memory{Through: map[string]string{}}, sieve: s}
	var fit []*Cluster
	inSets := 0
	for i := range r.Clusters {
		verdict, until := s.sift(&r.Clusters[i])
		if verdict.Field != FieldSets {
			inSets++
		}
		if verdict.Field == "" {
			fit, d.Due = append(fit, &r.Clusters[i]), moment.Earliest(d.Due, until)
		}
	}
	chosen := d.pick(&r, fit)
	for _, c := range chosen {
		d.Chosen, d.Through[c.Name] = append(d.Chosen, c.Name), s.setOf(c)
	}
	for name, set := range r.Last.Through {
		if c := s.cluster(name); c != nil && !d.Has(name) && (len(chosen) == 0 || s.lostWithSet(c, set)) {
			d.Through[name] = set
		}
	}
	d.Groups = group(&r.Spec.DecisionStrategy.GroupStrategy, chosen)
	d.Reason, d.Message = s.shortfall(inSets, len(chosen))
	return d
}

// Has reports whether a cluster is chosen.
func (d *Decision) Has(cluster string) bool {
	_, found := slices.BinarySearch(d.Chosen, cluster)
	return found
}

// Keeps reports whether a cluster is not chosen only because something is absent, which removes nothing.
func (d *Decision) Keeps(cluster string) bool {
	return d.Through[cluster] != "" && !d.Has(cluster)
}

// Why says what decided about a cluster.
func (d *Decision) Why(cluster string) Verdict {
	c := d.sieve.cluster(cluster)
	if c == nil {
		return Verdict{FieldSets, "is not joined"}
	}
	switch verdict, _ := d.sieve.sift(c); {
	case verdict.Field != "":
		return verdict
	case !d.Has(cluster):
		return Verdict{FieldNumber, fmt.Sprintf("is not among the best %d", len(d.Chosen))}
	case d.Basis != "":
		return Verdict{FieldNumber, fmt.Sprintf("is among the best %d", len(d.Chosen))}
	case len(d.sieve.predicates) > 0:
		return Verdict{FieldPredicates, "is in cluster set " + d.Through[cluster] + " and matches"}
	}
	return Verdict{FieldSets, "is in cluster set " + d.Through[cluster]}
}

func (s *sieve) shortfall(inSets, chosen int) (reason, message string) {
	switch wanted := s.spec.NumberOfClusters; {
	case len(s.bound) == 0:
		return "NoManagedClusterSetBindings", "no existing cluster set is bound to the namespace; create a ManagedClusterSetBinding there"
	case len(s.sets) == 0:
		return "NoIntersection", "none of its clusterSets is bound to the namespace; create a ManagedClusterSetBinding for " + phrase.List(s.spec.ClusterSets)
	case inSets == 0:
		return "AllManagedClusterSetsEmpty", "no cluster is in the cluster sets " + phrase.List(s.sets)
	case wanted != nil && *wanted == 0:
		return "NoManagedClusterMatched", "numberOfClusters is 0"
	case chosen == 0:
		return "NoManagedClusterMatched", "no cluster matches its predicates and tolerations"
	case wanted != nil && chosen < int(*wanted):
		return "NotAllDecisionsScheduled", fmt.Sprintf("only %d of the %d clusters that it asks for fit", chosen, *wanted)
	}
	return "", ""
}

func byName(a, b *Cluster) int { return strings.Compare(a.Name, b.Name) }
