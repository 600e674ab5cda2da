package capacity

import (
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// stuck is what it takes to tell whose an unschedulable Pod is, and for how long it has been so.
type stuck struct {
	namespace string
	labels    labels.Set
	since     time.Time
}

// newStuck returns nil unless the Pod is unschedulable.
func newStuck(pod *corev1.Pod) *stuck {
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse && c.Reason == corev1.PodReasonUnschedulable {
			since := c.LastTransitionTime
			if since.IsZero() {
				since = pod.CreationTimestamp
			}
			return &stuck{pod.Namespace, pod.Labels, since.Time}
		}
	}
	return nil
}

func (s *stuck) size() int {
	if s == nil {
		return 0
	}
	size := 512
	for key, value := range s.labels {
		size += 32 + len(key) + len(value)
	}
	return size
}

func (s *stuck) equal(o *stuck) bool {
	if s == nil || o == nil {
		return s == o
	}
	return s.since.Equal(o.since) && maps.Equal(s.labels, o.labels)
}

func (c *Cluster) addStuck(s *stuck) {
	if s == nil {
		return
	}
	if c.stuck[s.namespace] == nil {
		c.stuck[s.namespace] = map[*stuck]struct{}{}
	}
	c.stuck[s.namespace][s] = struct{}{}
}

func (c *Cluster) removeStuck(s *stuck) {
	if s == nil {
		return
	}
	if delete(c.stuck[s.namespace], s); len(c.stuck[s.namespace]) == 0 {
		delete(c.stuck, s.namespace)
	}
}

// Unschedulable counts the selected Pods that have been unschedulable from a time before since.
// Next is when the oldest of the other unschedulable ones became so, or zero if there is none.
// Nothing is selected by a nil selector, or while the nodes or the Pods are not listed.
func (c *Cluster) Unschedulable(namespace string, pods labels.Selector, since time.Time) (n int32, next time.Time) {
	c = c.source()
	c.mu.Lock()
	defer c.mu.Unlock()
	if pods == nil || c.sight() != listed {
		return 0, time.Time{}
	}
	for s := range c.stuck[namespace] {
		switch {
		case !pods.Matches(s.labels):
		case s.since.Before(since):
			n++
		case next.IsZero() || s.since.Before(next):
			next = s.since
		}
	}
	return n, next
}
