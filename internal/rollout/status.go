package rollout

import (
	"cmp"
	"fmt"

	api "atoll.dev/atoll/api/atoll/v1alpha1"
)

// status describes the State after a step. Its message stays the same while clusters
// take their turns, since each new one is written to the source.
func (w *walk) status() *api.RolloutStatus {
	status := &api.RolloutStatus{Policy: w.Policy, Revision: w.Target, GoodRevision: w.Good}
	var at verdict
	for i := range w.Strategy.Stages {
		stage := &w.Strategy.Stages[i]
		v := cmp.Or(w.verdicts[stage.Name], verdict{phase: api.RolloutPending})
		if !w.UnderWay() {
			v.phase = api.RolloutComplete
		}
		if status.Stage == "" && v.phase != api.RolloutComplete {
			status.Stage, at = stage.Name, v
		}
		described := api.RolloutStageStatus{Name: stage.Name, Phase: v.phase, RequireApproval: stage.Approval}
		for _, cluster := range stage.Clusters {
			c := w.clusterStatus(cluster)
			if status.Total++; c.Revision == w.Target || c.Phase == api.RolloutUnchanged {
				status.Updated++
			}
			described.Clusters = append(described.Clusters, c)
		}
		status.Stages = append(status.Stages, described)
	}
	if w.Halt != (Halt{}) {
		status.Stage, at = w.Halt.Stage, verdict{api.RolloutHalted, w.Halt.Why}
	}
	if w.Undone {
		status.Stage = ""
	}
	status.Phase, status.Message = w.sumUp(status.Stage, at)
	return status
}

func (w *walk) clusterStatus(cluster string) api.RolloutClusterStatus {
	place, seen := w.Place(cluster), w.Seen[cluster]
	c := api.RolloutClusterStatus{Name: cluster, Revision: place.Revision, Phase: api.RolloutPending, Message: seen.Held}
	switch {
	case place.Turn == Arrived:
		c.Phase, c.Message = api.RolloutComplete, ""
	case w.failures[cluster] != "":
		c.Phase, c.Message = api.RolloutFailed, w.failures[cluster]
	case seen.Unchanged && !w.Strategy.Standing:
		c.Phase, c.Message = api.RolloutUnchanged, ""
	case place.Turn == Moving:
		c.Phase, c.Message = api.RolloutProgressing, cmp.Or(seen.Held, seen.Why)
	case seen.Away:
		c.Message = whyAway
	}
	return c
}

func (w *walk) sumUp(stage string, at verdict) (api.RolloutPhase, string) {
	subject := "the rollout of revision " + w.Target
	switch {
	case w.Undone:
		return api.RolloutUndone, fmt.Sprintf("%s was undone, so every cluster is held at %s; edit the object, or try again with atoll rollout resume %s", subject, w.Good, w.Subject)
	case at.phase == api.RolloutHalted && w.Strategy.Standing:
		return at.phase, fmt.Sprintf("%s is halted in stage %s for as long as too many clusters fail: %s", subject, stage, at.detail)
	case at.phase == api.RolloutHalted:
		return at.phase, fmt.Sprintf("%s halted in stage %s: %s; edit the object, or run atoll rollout undo %s", subject, stage, at.detail, w.Subject)
	case w.Paused && w.UnderWay():
		return api.RolloutPaused, fmt.Sprintf("%s is paused; atoll rollout resume %s lets it go on", subject, w.Subject)
	case w.Paused:
		return api.RolloutComplete, "the next change will wait for atoll rollout resume " + w.Subject
	case !w.UnderWay():
		return api.RolloutComplete, ""
	case at.phase == api.RolloutAwaitingApproval && stage == lapsedStage:
		return at.phase, fmt.Sprintf("%s has lost its policy; restore that, or send it to every cluster at once with atoll approve %s --revision %s", subject, w.Subject, w.Target)
	case at.phase == api.RolloutAwaitingApproval:
		return at.phase, fmt.Sprintf("%s waits for approval of stage %s; atoll approve %s --revision %s gives it", subject, stage, w.Subject, w.Target)
	case at.phase == api.RolloutSoaking:
		return at.phase, fmt.Sprintf("%s soaks in stage %s until %s", subject, stage, at.detail)
	case stage == "":
		return api.RolloutProgressing, subject + " waits for the object to be placed"
	case at.detail != "":
		return api.RolloutProgressing, fmt.Sprintf("%s is in stage %s, where a cluster is %s", subject, stage, at.detail)
	}
	return api.RolloutProgressing, fmt.Sprintf("%s is in stage %s", subject, stage)
}
