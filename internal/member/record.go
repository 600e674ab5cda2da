package member

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/internal/object"
)

var asAtoll = metav1.UpdateOptions{FieldManager: atoll.FieldManager}

// record writes the verdict to the Cluster where it differs. The spec goes first,
// so that whoever waits for Ready finds the id set and the taint gone.
func (m *member) record(ctx context.Context, c *cluster.Cluster) error {
	// A write on top of an outdated Cluster could only conflict. The member is woken when the watch has caught up.
	if order, err := resourceversion.CompareResourceVersion(c.ResourceVersion, m.recorded); err == nil && order < 0 {
		return nil
	}
	c, err := m.recordSpec(ctx, c)
	if err != nil {
		return fmt.Errorf("updating the Cluster's id and taints: %w", err)
	}
	m.recorded = c.ResourceVersion
	next := *c
	next.Status = m.status(c)
	if equality.Semantic.DeepEqual(&next.Status, &c.Status) {
		return nil
	}
	if c, err = m.fleet.clusters.UpdateStatus(ctx, &next, asAtoll); err != nil {
		return fmt.Errorf("updating the Cluster's status: %w", err)
	}
	m.recorded = c.ResourceVersion
	return nil
}

func (m *member) recordSpec(ctx context.Context, c *cluster.Cluster) (*cluster.Cluster, error) {
	next := *c
	next.Spec.ID = cmp.Or(c.Spec.ID, m.verdict.id)
	next.Spec.Taints = WithTaint(c.Spec.Taints, cluster.TaintNotReady, m.verdict.conn == nil)
	if next.Spec.ID == c.Spec.ID && len(next.Spec.Taints) == len(c.Spec.Taints) {
		return c, nil
	}
	return m.fleet.clusters.Update(ctx, &next, asAtoll)
}

// WithTaint returns taints with or without the NoSchedule taint of the given key. It does not change its argument.
func WithTaint(taints []corev1.Taint, key string, want bool) []corev1.Taint {
	taint := corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule}
	matches := func(t corev1.Taint) bool { return t.MatchTaint(&taint) }
	switch {
	case slices.ContainsFunc(taints, matches) == want:
		return taints
	case want:
		return append(slices.Clip(taints), taint)
	default:
		return slices.DeleteFunc(slices.Clone(taints), matches)
	}
}

// status returns c's status as the verdict leaves it. A member that cannot be seen
// keeps its version and APIs, which seldom change, but not the sums of its nodes and Pods.
func (m *member) status(c *cluster.Cluster) cluster.Status {
	r, s := &m.verdict, c.Status
	s.Conditions = slices.Clone(s.Conditions)
	ready := object.Condition(cluster.ConditionReady, r.conn != nil, r.reason, r.why)
	ready.ObservedGeneration, ready.LastTransitionTime = c.Generation, metav1.NewTime(m.state.NotReadySince)
	meta.SetStatusCondition(&s.Conditions, ready)
	if r.conn == nil {
		new(tally).record(&s)
		return s
	}
	s.KubernetesVersion = r.version
	s.APIEnablements = r.apis.list
	meta.SetStatusCondition(&s.Conditions, r.completeness())
	if t := m.survey.latest.Load(); t != nil {
		t.record(&s)
	}
	return s
}

func (r *report) completeness() metav1.Condition {
	const complete = cluster.ConditionCompleteAPIEnablements
	switch {
	case len(r.apis.list) == 0:
		return object.Condition(complete, false, cluster.ReasonEmpty, cmp.Or(r.unlisted, "the member lists no APIs"))
	case r.unlisted != "":
		return object.Condition(complete, false, cluster.ReasonPartial, r.unlisted)
	default:
		return object.Condition(complete, true, cluster.ReasonComplete, "every API of the member is listed")
	}
}
