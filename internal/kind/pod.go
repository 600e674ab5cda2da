package kind

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/phrase"
)

func podWorkload(_ object.Tree, w *Workload) {
	w.Is, w.Indivisible, w.Replicas = true, true, 1
}

type podSpec struct {
	RestartPolicy corev1.RestartPolicy `json:"restartPolicy"`
	Containers    []struct {
		Name  string `json:"name"`
		Image string `json:"image"`
	} `json:"containers"`
}

type podStatus struct {
	conditions `json:",inline"`
	Phase      corev1.PodPhase          `json:"phase"`
	Containers []corev1.ContainerStatus `json:"containerStatuses,omitempty"`
}

// over reports whether a phase is the end of a Pod's work, and not merely of one attempt to keep it running.
func (s *podSpec) over(phase corev1.PodPhase) bool {
	return s.RestartPolicy != corev1.RestartPolicyAlways && (phase == corev1.PodSucceeded || phase == corev1.PodFailed)
}

func observePod(live *object.Object, o *Observation) error {
	spec, s, err := read[podSpec, podStatus](live, o)
	o.Serving = s.Phase == corev1.PodRunning
	o.Healthy = s.Phase == corev1.PodSucceeded || o.Serving && s.isTrue(string(corev1.PodReady))
	// A kubelet also ends a Pod that is deleted.
	if err == nil && spec.over(s.Phase) && !live.Deleting() {
		return o.finish(podStatus{Phase: s.Phase})
	}
	return err
}

func foldPod(hub *stored[podSpec, podStatus], fleet Fleet) {
	s := &hub.Status
	if hub.Spec.over(s.Phase) {
		return
	}
	reported := make(map[string]podStatus, len(fleet.Copies))
	for _, c := range fleet.Copies {
		reported[c.Cluster] = statusOf[podStatus](c)
	}
	s.Phase = worst(fleet, func(c Copy) corev1.PodPhase {
		phase := reported[c.Cluster].Phase
		if c.Seen == nil || !c.Seen.Finished && (hub.Spec.over(phase) || !c.Current) {
			return corev1.PodPending
		}
		return phase
	}, corev1.PodPending, corev1.PodFailed, corev1.PodPending, corev1.PodRunning, corev1.PodSucceeded)

	ready := verdict{string(corev1.PodReady), corev1.ConditionFalse, "NotReady", fleet.waiting()}
	switch {
	case hub.Spec.over(s.Phase):
		ready.reason, ready.message = "PodCompleted", ""
	case s.Phase == corev1.PodRunning && ready.message == "":
		ready.status, ready.reason = corev1.ConditionTrue, ""
	}
	s.conditions = fleet.stamp(s.conditions, ready, fleet.propagated())

	s.Containers = nil
	for _, container := range hub.Spec.Containers {
		status := foldContainer(container.Name, fleet, reported)
		status.Image = container.Image
		s.Containers = append(s.Containers, status)
	}
}

// foldContainer never says terminated, since the hub would not let that be taken back.
func foldContainer(name string, fleet Fleet, reported map[string]podStatus) corev1.ContainerStatus {
	sum := corev1.ContainerStatus{Name: name, Ready: fleet.placed()}
	var waiting string
	for _, c := range fleet.Copies {
		if c.Leaving {
			continue
		}
		var s corev1.ContainerStatus
		all := reported[c.Cluster].Containers
		if i := slices.IndexFunc(all, func(s corev1.ContainerStatus) bool { return s.Name == name }); i >= 0 {
			s = all[i]
		}
		sum.Ready = sum.Ready && c.Current && s.Ready
		add(&sum.RestartCount, s.RestartCount)
		if s.State.Waiting != nil {
			waiting = cmp.Or(waiting, phrase.Quote(s.State.Waiting.Reason))
		}
	}
	if waiting != "" {
		sum.State.Waiting = &corev1.ContainerStateWaiting{Reason: waiting}
	} else if sum.Ready {
		sum.State.Running = &corev1.ContainerStateRunning{}
	}
	return sum
}

// retainPod keeps what admission adds to a Pod within fields that are owned whole,
// since a Pod refuses to lose it.
func retainPod(want, live object.Tree) {
	if tolerations := object.At[[]any](want, "spec", "tolerations"); tolerations != nil {
		object.Set(want, union(object.At[[]any](live, "spec", "tolerations"), tolerations), "spec", "tolerations")
	}
	for _, list := range []string{"initContainers", "containers"} {
		for _, container := range object.Items(want, "spec", list) {
			for _, running := range object.Items(live, "spec", list) {
				if nameOf(running) == nameOf(container) && len(object.At[object.Tree](container, "resources")) == 0 {
					container["resources"] = running["resources"]
				}
			}
		}
	}
}
