package kind

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/phrase"
)

// Reasons of the Progressing condition that kubectl and kstatus act on.
const (
	rolloutDone     = "NewReplicaSetAvailable"
	rolloutTimedOut = "ProgressDeadlineExceeded"
)

// rolledOut is the test that kubectl rollout status applies to the counters.
func rolledOut(s *appsv1.DeploymentStatus, replicas int32) bool {
	return s.UpdatedReplicas >= replicas && s.Replicas <= s.UpdatedReplicas && s.AvailableReplicas >= s.UpdatedReplicas
}

// deploymentReport is what counts in a copy's status. Each fold reads that of every copy, and most of the cost would be its times.
type deploymentReport struct {
	ObservedGeneration  int64 `json:"observedGeneration"`
	Replicas            int32 `json:"replicas"`
	ReadyReplicas       int32 `json:"readyReplicas"`
	AvailableReplicas   int32 `json:"availableReplicas"`
	UpdatedReplicas     int32 `json:"updatedReplicas"`
	UnavailableReplicas int32 `json:"unavailableReplicas"`
	Conditions          []struct {
		Type   appsv1.DeploymentConditionType `json:"type"`
		Status corev1.ConditionStatus         `json:"status"`
		Reason string                         `json:"reason"`
	} `json:"conditions"`
}

func (s *deploymentReport) pods() pods {
	return countPods(s.Replicas, s.ReadyReplicas, s.AvailableReplicas, s.UpdatedReplicas)
}

// says returns the status and the reason of a condition, which are empty if there is none.
func (s *deploymentReport) says(name appsv1.DeploymentConditionType) (corev1.ConditionStatus, string) {
	for _, c := range s.Conditions {
		if c.Type == name {
			return c.Status, c.Reason
		}
	}
	return "", ""
}

func (s *deploymentReport) timedOut() bool {
	_, reason := s.says(appsv1.DeploymentProgressing)
	return reason == rolloutTimedOut
}

func observeDeployment(live *object.Object, o *Observation) error {
	spec, s, err := read[scaledSpec, deploymentReport](live, o)
	o.Replicas, o.Serving, o.Stale = spec.Replicas, s.ReadyReplicas > 0, s.ObservedGeneration < live.Generation
	p := s.pods()
	o.Healthy = !o.Stale && p.all >= spec.Replicas && min(p.updated, p.available) == p.all
	return err
}

func foldDeployment(hub *stored[scaledSpec, appsv1.DeploymentStatus], fleet Fleet) {
	var sum tally
	var missing int32
	var unavailable, timedOut []string
	for _, c := range fleet.Copies {
		s := statusOf[deploymentReport](c)
		sum.add(c, s.pods())
		if c.Leaving {
			continue
		}
		add(&missing, s.UnavailableReplicas)
		if c.fresh() && s.timedOut() {
			timedOut = append(timedOut, c.Cluster)
		}
		said, _ := s.says(appsv1.DeploymentAvailable)
		if c.Seen == nil || said != corev1.ConditionTrue && (said != "" || s.AvailableReplicas < c.Seen.Replicas) {
			unavailable = append(unavailable, c.Cluster)
		}
	}

	s := &hub.Status
	s.Replicas, s.UpdatedReplicas = sum.replicas(hub.Spec.Replicas, sum.old), sum.updated
	s.ReadyReplicas, s.AvailableReplicas, s.UnavailableReplicas = sum.ready, sum.available, missing
	s.ObservedGeneration = fleet.observedGeneration(hub.Generation, s.ObservedGeneration, rolledOut(s, hub.Spec.Replicas))
	if len(timedOut) > 0 || fleet.GivenUp {
		s.ObservedGeneration = hub.Generation
	}
	s.Conditions = stampDeployment(s.Conditions, metav1.NewTime(fleet.Now),
		deploymentAvailable(fleet, unavailable), deploymentProgressing(fleet, timedOut), fleet.propagated())
}

func deploymentAvailable(fleet Fleet, unavailable []string) verdict {
	v := verdict{string(appsv1.DeploymentAvailable), corev1.ConditionFalse, "MinimumReplicasUnavailable", nowhere}
	switch {
	case len(unavailable) > 0:
		v.message = "Not known to be available on " + phrase.List(unavailable) + "."
	case fleet.placed():
		v.status, v.reason, v.message = corev1.ConditionTrue, "MinimumReplicasAvailable", "Available on every cluster."
	}
	return v
}

func deploymentProgressing(fleet Fleet, timedOut []string) verdict {
	v := verdict{string(appsv1.DeploymentProgressing), corev1.ConditionTrue, "ReplicaSetUpdated", fleet.waiting()}
	switch {
	case !fleet.placed():
		v.status, v.reason = corev1.ConditionUnknown, "NotPlaced"
	case fleet.GivenUp:
		v.status, v.reason, v.message = corev1.ConditionFalse, rolloutTimedOut, fleet.Rollout
	case len(timedOut) > 0:
		v.status, v.reason, v.message = corev1.ConditionFalse, rolloutTimedOut, "Timed out progressing on "+phrase.List(timedOut)+"."
	case v.message == "":
		v.reason, v.message = rolloutDone, "Rolled out on every cluster."
	}
	return v
}

// stampDeployment is like Fleet.stamp, for conditions that also say when their text last changed.
func stampDeployment(before []appsv1.DeploymentCondition, now metav1.Time, verdicts ...verdict) (after []appsv1.DeploymentCondition) {
	for _, v := range verdicts {
		c := appsv1.DeploymentCondition{
			Type: appsv1.DeploymentConditionType(v.name), Status: v.status, Reason: v.reason, Message: v.message,
			LastUpdateTime: now, LastTransitionTime: now,
		}
		i := slices.IndexFunc(before, func(old appsv1.DeploymentCondition) bool { return old.Type == c.Type })
		if i >= 0 && before[i].Status == c.Status {
			old := before[i]
			c.LastTransitionTime = old.LastTransitionTime
			if old.Reason == c.Reason && old.Message == c.Message {
				c.LastUpdateTime = old.LastUpdateTime
			}
		}
		after = append(after, c)
	}
	return after
}
