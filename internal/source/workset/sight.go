package workset

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"

	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/rollout"
	"atoll.dev/atoll/internal/source/manifestwork/bundle"
)

// sight is what one cluster's copies come to. It is never changed.
type sight struct {
	plan   *bundle.Plan
	copies []engine.Copy
	away   bool
	// behind says that a rollout keeps the cluster at an earlier revision, or has yet to send it any.
	behind bool
	// status is that of the cluster's work, and nil if nothing has been sent. It is the same pointer for as long as it is equal.
	status *workv1.ManifestWorkStatus
}

// sights remember the last of each cluster of a set, so that news from one evaluates the rules for that one alone.
type sights struct {
	// mu also covers the plans' rules.
	mu   sync.Mutex
	last map[string]*sight
}

func (s *sights) of(plan *bundle.Plan, cluster string, away bool, copies []engine.Copy) *sight {
	// Neither the ledger's bookkeeping nor a removal that is going well bears on a status.
	copies = slices.DeleteFunc(slices.Clone(copies), func(c engine.Copy) bool { return c.Want.Action.Removes() && c.Phase != deliver.Stuck })
	for i := range copies {
		copies[i].Entry = nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	last := cmp.Or(s.last[cluster], &sight{})
	if last.plan == plan && last.away == away && slices.Equal(last.copies, copies) {
		return last
	}

	next := &sight{plan: plan, copies: copies, away: away, behind: slices.ContainsFunc(copies, func(c engine.Copy) bool { return c.Behind })}
	status, before := plan.Status, cmp.Or(last.status, &workv1.ManifestWorkStatus{})
	if next.behind {
		status = plan.EarlierStatus
	}
	next.status = status(bundle.Cluster{Name: cluster, Joined: true, Reachable: !away}, before, copies, metav1.Now().Rfc3339Copy())
	if equality.Semantic.DeepEqual(next.status, before) {
		next.status = before
	}
	if s.last == nil {
		s.last = map[string]*sight{}
	}
	s.last[cluster] = next
	return next
}

// narrow forgets the clusters that a layout lacks.
func (s *sights) narrow(l *layout) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.last, func(cluster string, _ *sight) bool { return !l.has(cluster) })
}

func (s *sight) is(condition string) bool {
	return s.status != nil && meta.IsStatusConditionTrue(s.status.Conditions, condition)
}

// health goes by the work's condition Progressing, as in OCM. Without a rule for that it goes by Healthy, so that no rollout stalls for want of one.
func (s *sight) health() (rollout.Health, string) {
	if s.status == nil {
		return rollout.Progressing, "nothing has been sent"
	}
	find := func(name string) *metav1.Condition { return meta.FindStatusCondition(s.status.Conditions, name) }
	says := func(name string) string {
		return name + " is " + string(find(name).Status) + ": " + strings.TrimSuffix(find(name).Message, ".")
	}
	switch progressing := find(workv1.WorkProgressing); {
	case !s.is(workv1.WorkApplied):
		return rollout.Progressing, find(workv1.WorkApplied).Message
	case progressing != nil && progressing.Status == metav1.ConditionFalse:
		return rollout.Healthy, ""
	case s.is(workv1.WorkDegraded) && (progressing == nil || s.is(workv1.WorkProgressing)):
		return rollout.Failed, says(workv1.WorkDegraded)
	case progressing != nil:
		return rollout.Progressing, says(workv1.WorkProgressing)
	}
	if i := slices.IndexFunc(s.copies, func(c engine.Copy) bool { return c.Seen.Finished && !c.Seen.Healthy }); i >= 0 {
		return rollout.Failed, s.copies[i].Want.Key().String() + " has failed"
	}
	for _, name := range []string{workv1.WorkAvailable, bundle.Healthy} {
		if find(name) != nil && !s.is(name) {
			return rollout.Progressing, says(name)
		}
	}
	return rollout.Healthy, ""
}

// judge implements engine.Judge for one intent.
type judge struct {
	sights *sights
	plan   *bundle.Plan
	layout *layout
}

func (j *judge) Judge(copies []engine.Copy) (rollout.Health, string) {
	if len(copies) == 0 || !j.layout.has(copies[0].Cluster) {
		// No rule may read from a cluster that is merely kept.
		return rollout.Healthy, ""
	}
	return j.sights.of(j.plan, copies[0].Cluster, copies[0].Away, copies).health()
}
