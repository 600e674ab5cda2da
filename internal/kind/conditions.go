package kind

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"atoll.dev/atoll/internal/phrase"
)

// Conditions that Atoll writes on the hub.
const (
	// Propagated says what is stuck.
	Propagated = "Propagated"
	// reconciling keeps kstatus, which Helm and Flux wait on, from judging by the counters.
	reconciling = "Reconciling"
)

const nowhere = "Placed on no cluster."

// verdict is a condition before it has a time.
type verdict struct {
	name            string
	status          corev1.ConditionStatus
	reason, message string
}

func (f Fleet) propagated() verdict {
	switch {
	case f.Problem != "":
		return verdict{Propagated, corev1.ConditionFalse, "Stuck", f.Problem}
	case f.Rollout != "":
		return verdict{Propagated, corev1.ConditionFalse, "RollingOut", f.Rollout}
	case !f.placed():
		return verdict{Propagated, corev1.ConditionFalse, "NotPlaced", nowhere}
	}
	return verdict{Propagated, corev1.ConditionTrue, "Applied", "Applied to every cluster."}
}

// waiting says which clusters keep a workload from being healthy, or is empty.
func (f Fleet) waiting() string {
	if !f.placed() {
		return nowhere
	}
	if clusters := f.failing(Copy.healthy); len(clusters) > 0 {
		return "Waiting for " + phrase.List(clusters) + "."
	}
	return ""
}

// progress returns the conditions of a kind that has none of its own to say how a rollout goes.
func (f Fleet) progress() []verdict {
	if waiting := f.waiting(); waiting != "" {
		return []verdict{f.propagated(), {reconciling, corev1.ConditionTrue, "Progressing", waiting}}
	}
	return []verdict{f.propagated()}
}

// condition has the fields that the conditions of all kinds share.
type condition struct {
	Type               string                 `json:"type"`
	Status             corev1.ConditionStatus `json:"status"`
	Reason             string                 `json:"reason,omitempty"`
	Message            string                 `json:"message,omitempty"`
	LastTransitionTime metav1.Time            `json:"lastTransitionTime"`
}

// conditions is part of a status of any kind.
type conditions struct {
	Conditions []condition `json:"conditions,omitempty"`
}

// find returns the zero condition if there is none of that type.
func (c conditions) find(name string) condition {
	if i := slices.IndexFunc(c.Conditions, func(c condition) bool { return c.Type == name }); i >= 0 {
		return c.Conditions[i]
	}
	return condition{}
}

func (c conditions) isTrue(name string) bool {
	return c.find(name).Status == corev1.ConditionTrue
}

// stamp returns verdicts as conditions. A time moves only when the status differs from
// that in before, so that an equal status is not rewritten.
func (f Fleet) stamp(before conditions, verdicts ...verdict) (after conditions) {
	for _, v := range verdicts {
		since := metav1.NewTime(f.Now)
		if old := before.find(v.name); old.Status == v.status && !old.LastTransitionTime.IsZero() {
			since = old.LastTransitionTime
		}
		after.Conditions = append(after.Conditions, condition{v.name, v.status, v.reason, v.message, since})
	}
	return after
}
