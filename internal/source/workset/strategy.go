package workset

import (
	"fmt"
	"slices"
	"strings"
	"time"

	clusterv1alpha1 "open-cluster-management.io/api/cluster/v1alpha1"

	"atoll.dev/atoll/api/ocm"
	"atoll.dev/atoll/internal/rollout"
)

// keptStage is for the clusters that are kept as they are. No Placement can have the name.
const keptStage = "(kept)"

// strategy gives each lane a track of its own. It is nil if no lane asks for any order or deadline, which leaves the set to a RolloutPolicy.
func (l *layout) strategy() *rollout.Strategy {
	if !slices.ContainsFunc(l.lanes, func(lane lane) bool {
		return lane.ref.RolloutStrategy.Type != clusterv1alpha1.All || lane.deadline() > 0
	}) {
		return nil
	}
	var stages []rollout.Stage
	for i := range l.lanes {
		stages = append(stages, l.lanes[i].stages()...)
	}
	stages = append(stages, rollout.Stage{Name: keptStage, Track: keptStage, Clusters: l.kept})
	return &rollout.Strategy{Standing: true, Stages: slices.DeleteFunc(stages, func(s rollout.Stage) bool { return len(s.Clusters) == 0 })}
}

func (l *lane) deadline() time.Duration {
	// Of what is valid, only "no deadline" does not parse.
	deadline, _ := time.ParseDuration(ocm.RolloutOptions(&l.ref.RolloutStrategy).ProgressDeadline)
	return deadline
}

// stages has the mandatory groups first, each of which tolerates no failure.
func (l *lane) stages() []rollout.Stage {
	options := ocm.RolloutOptions(&l.ref.RolloutStrategy)
	whole := rollout.Stage{Name: l.ref.Name, Track: l.ref.Name, Deadline: l.deadline()}
	if l.ref.RolloutStrategy.Type == clusterv1alpha1.All {
		whole.Clusters, whole.MaxFailures = l.clusters, len(l.clusters)
		return []rollout.Stage{whole}
	}

	whole.MinSuccess = options.MinSuccessTime.Duration
	var first, rest []rollout.Stage
	for i, group := range l.groups {
		stage := whole
		stage.Name, stage.Clusters = strings.TrimSuffix(fmt.Sprintf("%s/%d-%s", l.ref.Name, i, group.Name), "-"), group.Clusters
		if slices.ContainsFunc(options.MandatoryDecisionGroups.MandatoryDecisionGroups, func(m clusterv1alpha1.MandatoryDecisionGroup) bool {
			return m.GroupName == "" && int(m.GroupIndex) == i || m.GroupName != "" && m.GroupName == group.Name
		}) {
			first = append(first, stage)
		} else {
			stage.MaxFailures = ocm.Share(options.MaxFailures, len(group.Clusters))
			rest = append(rest, stage)
		}
	}
	if l.ref.RolloutStrategy.Type == clusterv1alpha1.ProgressivePerGroup {
		return append(first, rest...)
	}

	for _, stage := range rest {
		whole.Clusters = append(whole.Clusters, stage.Clusters...)
	}
	slices.Sort(whole.Clusters)
	whole.Concurrency, whole.MaxFailures = ocm.Share(options.MaxConcurrency, len(l.clusters)), ocm.Share(options.MaxFailures, len(l.clusters))
	return append(first, whole)
}
