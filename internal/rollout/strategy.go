// Package rollout decides which revision of a source each cluster is to have while a change moves
// through stages. It does no I/O and reads no clock: a State and what is seen of the clusters give the next State.
package rollout

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Strategy orders a source's clusters into stages. It is never changed.
type Strategy struct {
	// Stages are passed in order, and have different names. Each cluster of the source is in exactly one.
	Stages []Stage
	// Delay is how long a new revision waits for the rest of the same edit.
	Delay time.Duration
	// Standing makes it a rule for every delivery, judged afresh at each step. The first revision, a new
	// cluster and a return to the good revision all wait their turn, and a cluster that is away takes one
	// like any other. No stage is passed for good, and a halt ends when its failures do.
	Standing bool
}

// Among returns the strategy without any cluster but the given ones.
func (s Strategy) Among(clusters sets.Set[string]) *Strategy {
	s.Stages = slices.Clone(s.Stages)
	for i := range s.Stages {
		s.Stages[i].Clusters = slices.DeleteFunc(slices.Clone(s.Stages[i].Clusters), func(name string) bool { return !clusters.Has(name) })
	}
	return &s
}

// Stage is a set of clusters and the rules by which they get a change.
type Stage struct {
	Name string
	// Track sets apart stages that do not wait for one another: each waits only for the earlier ones of its own.
	Track string
	// Clusters go in this order.
	Clusters []string
	// Approval keeps the stage from starting until the revision is approved for it.
	Approval bool
	// Concurrency is the number of turns, or 0 for no limit. A cluster keeps its turn until
	// it has been past the gate for MinSuccess, or its Deadline is over.
	Concurrency int
	MinSuccess  time.Duration
	// Lenient lowers the gate from Healthy to Applied.
	Lenient bool
	// Deadline is how long each cluster may stay short of the gate, or 0 for ever.
	Deadline time.Duration
	// MaxFailures is how many clusters may be Failed or past their Deadline before no other starts.
	MaxFailures int
	// Soak is how long all must stay past the gate together.
	Soak time.Duration
}

// Health is how a cluster is doing with the revision that it was sent. The greater is the worse.
type Health int8

const (
	// Healthy passes the gate.
	Healthy Health = iota
	// Unknown means that news is about to come. It neither passes nor fails.
	Unknown
	// Progressing may pass yet.
	Progressing
	// Failed counts as a failure without waiting for the deadline.
	Failed
)

// Sighting is what is known of one cluster.
type Sighting struct {
	// Health is explained by Why.
	Health Health
	Why    string
	// Applied means that the cluster has accepted all that it was sent.
	Applied bool
	// Away means that it cannot be reached.
	Away bool
	// Held, if set, says why it cannot be given a change now. No deadline runs meanwhile.
	Held string
	// Unchanged means that the target would be the same there as the good revision.
	Unchanged bool
	// Behind and Ahead say that its copies show the revision of its Place, or the target.
	Behind, Ahead bool
}

// Worsen takes a finding in, if it is worse than those so far.
func (s *Sighting) Worsen(health Health, why string) {
	if health > s.Health {
		s.Health, s.Why = health, why
	}
}
