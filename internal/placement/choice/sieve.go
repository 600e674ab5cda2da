package choice

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"

	"atoll.dev/atoll/api/ocm"
)

// The fields of a Placement that can decide about a cluster.
const (
	FieldSets        = "clusterSets"
	FieldPredicates  = "predicates"
	FieldTolerations = "tolerations"
	FieldNumber      = "numberOfClusters"
)

// Verdict says why a cluster was chosen or was not.
type Verdict struct {
	Field string
	// Detail reads on from the cluster's name.
	Detail string
}

// Set reports whether a cluster is in a cluster set.
type Set func(*Cluster) bool

// SetOf returns the test of a valid cluster set.
func SetOf(set *clusterv1beta2.ManagedClusterSet) Set {
	if selector := set.Spec.ClusterSelector; selector.SelectorType == clusterv1beta2.LabelSelector {
		return selects(selector.LabelSelector, clusterv1beta1.ClusterClaimSelector{})
	}
	name := set.Name
	return func(c *Cluster) bool {
		return cmp.Or(c.Labels[clusterv1beta2.ClusterSetLabel], ocm.DefaultClusterSet) == name
	}
}

func selects(byLabel *metav1.LabelSelector, byClaim clusterv1beta1.ClusterClaimSelector) func(*Cluster) bool {
	compile := func(selector *metav1.LabelSelector) labels.Selector {
		compiled, err := metav1.LabelSelectorAsSelector(selector)
		if err != nil {
			return labels.Nothing()
		}
		return compiled
	}
	ofLabels, ofClaims := compile(byLabel), compile(&metav1.LabelSelector{MatchExpressions: byClaim.MatchExpressions})
	return func(c *Cluster) bool { return ofLabels.Matches(c.Labels) && ofClaims.Matches(c.Claims) }
}

// sieve judges each cluster by itself. A Decision keeps it, rather than a verdict for every cluster.
type sieve struct {
	spec     *ocm.PlacementSpec
	clusters []Cluster
	bound    map[string]Set
	// sets name, in order, the bound sets that the Placement draws on.
	sets       []string
	predicates []func(*Cluster) bool
	had        map[string]string
	now        time.Time
}

func newSieve(r Request) *sieve {
	s := &sieve{spec: r.Spec, clusters: r.Clusters, bound: r.Sets, had: r.Last.Through, now: r.Now}
	s.sets = slices.DeleteFunc(slices.Sorted(maps.Keys(r.Sets)), func(set string) bool { return !s.asksFor(set) })
	for _, p := range r.Spec.Predicates {
		s.predicates = append(s.predicates, selects(&p.RequiredClusterSelector.LabelSelector, p.RequiredClusterSelector.ClaimSelector))
	}
	return s
}

func (s *sieve) asksFor(set string) bool {
	return len(s.spec.ClusterSets) == 0 || slices.Contains(s.spec.ClusterSets, set)
}

func (s *sieve) cluster(name string) *Cluster {
	i, found := slices.BinarySearchFunc(s.clusters, name, func(c Cluster, name string) int { return strings.Compare(c.Name, name) })
	if !found {
		return nil
	}
	return &s.clusters[i]
}

// setOf returns the first of the Placement's sets that has a cluster, or "".
func (s *sieve) setOf(c *Cluster) string {
	if i := slices.IndexFunc(s.sets, func(set string) bool { return s.bound[set](c) }); i >= 0 {
		return s.sets[i]
	}
	return ""
}

// sift returns why a cluster cannot be chosen, or the zero Verdict and until when that holds.
func (s *sieve) sift(c *Cluster) (Verdict, time.Time) {
	if s.setOf(c) == "" {
		return Verdict{FieldSets, "is in no cluster set that is bound to the namespace and asked for"}, time.Time{}
	}
	return s.suits(c)
}

func (s *sieve) suits(c *Cluster) (Verdict, time.Time) {
	if len(s.predicates) > 0 && !slices.ContainsFunc(s.predicates, func(matches func(*Cluster) bool) bool { return matches(c) }) {
		return Verdict{FieldPredicates, "matches no predicate"}, time.Time{}
	}
	return s.tolerates(c)
}

// lostWithSet reports whether all that a cluster lacks is the set, or its binding, by which it was chosen.
func (s *sieve) lostWithSet(c *Cluster, set string) bool {
	verdict, _ := s.suits(c)
	return s.bound[set] == nil && s.asksFor(set) && s.setOf(c) == "" && verdict.Field == ""
}
