package choice

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"

	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/internal/moment"
)

// longestToleration, a century in seconds, keeps a toleration from overflowing.
const longestToleration = 100 * 365 * 24 * 60 * 60

// effects has OCM's name for each effect that bears on a choice.
var effects = map[corev1.TaintEffect]clusterv1.TaintEffect{
	corev1.TaintEffectNoExecute: clusterv1.TaintEffectNoSelect, corev1.TaintEffectNoSchedule: clusterv1.TaintEffectNoSelectIfNew,
}

// tolerates is like sift, for the taints alone.
func (s *sieve) tolerates(c *Cluster) (verdict Verdict, until time.Time) {
	for i := range c.Taints {
		taint := &c.Taints[i]
		if effects[taint.Effect] == "" {
			continue
		}
		matched, end := s.toleration(taint)
		// An outage costs a cluster its place only if a toleration has set it a time.
		stays := taint.Effect == corev1.TaintEffectNoSchedule && (!isOutage(taint) || !matched || c.Unprobed)
		switch {
		case stays && s.had[c.Name] != "":
		case matched && (end.IsZero() || s.now.Before(end)):
			until = moment.Earliest(until, end)
		case isOutage(taint):
			return Verdict{FieldTolerations, "is not ready"}, time.Time{}
		default:
			return Verdict{FieldTolerations, "has the taint " + taint.Key}, time.Time{}
		}
	}
	return Verdict{}, until
}

// toleration returns whether any toleration matches a taint, and when the last of them ends, if it does.
func (s *sieve) toleration(taint *corev1.Taint) (matched bool, end time.Time) {
	for _, t := range s.spec.Tolerations {
		if !matches(&t, taint) {
			continue
		}
		if t.TolerationSeconds == nil || taint.TimeAdded == nil {
			return true, time.Time{}
		}
		if at := taint.TimeAdded.Add(time.Duration(min(max(*t.TolerationSeconds, 0), longestToleration)) * time.Second); at.After(end) {
			matched, end = true, at
		}
	}
	return matched, end
}

// matches lets an outage answer to the keys and the effect that it has in OCM too.
func matches(t *clusterv1beta1.Toleration, taint *corev1.Taint) bool {
	keys, named := []string{"", taint.Key}, []clusterv1.TaintEffect{"", effects[taint.Effect]}
	if isOutage(taint) {
		keys = append(keys, clusterv1.ManagedClusterTaintUnreachable, clusterv1.ManagedClusterTaintUnavailable)
		named = append(named, clusterv1.TaintEffectNoSelect)
	}
	return slices.Contains(keys, t.Key) && slices.Contains(named, t.Effect) && (t.Operator == clusterv1beta1.TolerationOpExists || t.Value == taint.Value)
}

func isOutage(taint *corev1.Taint) bool {
	return taint.Key == cluster.TaintNotReady || taint.Key == cluster.TaintUnreachable
}
