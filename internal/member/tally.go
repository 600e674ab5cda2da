package member

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/internal/object"
)

// A busy member's sums change all the time, and each new tally is a write to the hub.
// So the first few changes show at once, and from then on one in each tallyInterval.
const (
	tallyInterval = 30 * time.Second
	tallyBurst    = 5
)

// conditionCapacityKnown is present, and False, while the hub cannot see a Ready member's nodes or Pods.
const conditionCapacityKnown = "CapacityKnown"

// tally is what a survey adds to a Cluster's status.
type tally struct {
	nodes     *cluster.NodeSummary
	resources *cluster.ResourceSummary
	// hidden is zero unless something cannot be seen.
	hidden obstacle
}

// obstacle is the reason and message of conditionCapacityKnown.
type obstacle struct{ reason, why string }

func (t *tally) equal(o *tally) bool {
	return o != nil && t.hidden == o.hidden &&
		equality.Semantic.DeepEqual(t.nodes, o.nodes) && equality.Semantic.DeepEqual(t.resources, o.resources)
}

func (t *tally) record(s *cluster.Status) {
	s.NodeSummary, s.ResourceSummary = t.nodes, t.resources
	if t.hidden == (obstacle{}) {
		meta.RemoveStatusCondition(&s.Conditions, conditionCapacityKnown)
	} else {
		meta.SetStatusCondition(&s.Conditions, object.Condition(conditionCapacityKnown, false, t.hidden.reason, t.hidden.why))
	}
}

// publish has each change keep latest current until ctx ends, at the pace that the hub's store can afford.
func (s *survey) publish(ctx context.Context, wake signal) {
	pace := rate.NewLimiter(rate.Every(tallyInterval), tallyBurst)
	s.changed = &throttle{done: ctx.Done(), do: func() {
		if pace.Tokens() < 1 {
			s.changed.raise()
		} else if t := s.tally(); t != nil && !t.equal(s.latest.Load()) && pace.Allow() {
			s.latest.Store(t)
			wake.raise()
		}
	}}
}

// tally returns nil while it is too early to say, so that the stored status stays as it is.
func (s *survey) tally() *tally {
	nodes, nodesSettled := s.nodes.obstacle("nodes")
	pods, podsSettled := s.pods.obstacle("pods")
	t := &tally{hidden: cmp.Or(nodes, pods)}
	t.nodes, t.resources = s.capacity.Summary()
	if !nodesSettled || !podsSettled || (t.resources == nil) != (t.hidden != obstacle{}) {
		return nil // A feed that has got ahead of its sight is about to raise changed.
	}
	return t
}

// sight is how a feed is faring.
type sight struct {
	mu   sync.Mutex
	told bool
	err  error
	// failing is when the current run of errors began.
	failing time.Time
}

func (s *sight) note(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil && err != nil {
		s.failing = time.Now()
	}
	s.told, s.err = true, err
}

// obstacle says what keeps the feed from seeing, if anything. A failure that may pass is not settled.
func (s *sight) obstacle(resource string) (_ obstacle, settled bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	const so = "so it counts no room on this member"
	switch {
	case s.err == nil:
		return obstacle{}, s.told
	case apierrors.IsForbidden(s.err):
		return obstacle{"Forbidden", fmt.Sprintf("the hub may not list and watch %s, %s; grant that, or run atoll join again", resource, so)}, true
	case errors.Is(s.err, errTooMany):
		return obstacle{"TooLarge", fmt.Sprintf("there are more %s than the hub will keep, %s", resource, so)}, true
	default:
		return obstacle{"ListFailed", fmt.Sprintf("the hub keeps failing to list and watch %s, %s; check its API server", resource, so)},
			time.Since(s.failing) >= underLoad
	}
}
