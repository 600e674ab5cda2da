package computed

import (
	"cmp"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"atoll.dev/atoll/api/atoll"
	api "atoll.dev/atoll/api/karmada/binding"
	"atoll.dev/atoll/api/karmada/work"
	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/engine"
	source "atoll.dev/atoll/internal/source/policy"
)

// bound is false for a Namespace that goes everywhere unasked, which in Karmada has Works only.
func (e *entry) bound() bool {
	return !e.Record.Rules.Everywhere || e.Record.Rules.Claim.ID != ""
}

// in reports whether the source is in a namespace, or in any for "".
func (e *entry) in(namespace string) bool {
	home := e.Record.Source.Namespace
	return home != "" && (namespace == "" || namespace == home)
}

func (e *entry) clusterWide() bool {
	return e.Record.Source.Namespace == "" && e.bound()
}

func resourceBindings(e *entry, namespace string) []*api.ResourceBinding {
	if !e.in(namespace) {
		return nil
	}
	return []*api.ResourceBinding{{ObjectMeta: e.bindingMeta(), Spec: e.bindingSpec(), Status: e.bindingStatus()}}
}

func clusterResourceBindings(e *entry, _ string) []*api.ClusterResourceBinding {
	if !e.clusterWide() {
		return nil
	}
	return []*api.ClusterResourceBinding{{ObjectMeta: e.bindingMeta(), Spec: e.bindingSpec(), Status: e.bindingStatus()}}
}

func (e *entry) idLabel() string {
	if e.Record.Source.Namespace == "" {
		return api.ClusterIDLabel
	}
	return api.IDLabel
}

func (e *entry) bindingMeta() metav1.ObjectMeta {
	r := e.Record
	labels, annotations := source.ClaimMetadata(r.Rules.Claim)
	labels[e.idLabel()] = string(r.ID)
	meta := metav1.ObjectMeta{
		Namespace: r.Source.Namespace, Name: r.Name, UID: r.ID, Generation: r.Generation,
		ResourceVersion: strconv.FormatUint(e.version, 10), CreationTimestamp: metav1.NewTime(r.Created),
		Labels: source.Overlay(nil, labels), Annotations: source.Overlay(nil, annotations),
		OwnerReferences: []metav1.OwnerReference{{
			APIVersion: r.Source.APIVersion(), Kind: r.Source.Kind, Name: r.Source.Name, UID: r.Source.UID, Controller: new(true),
		}},
	}
	if r.Deleted {
		meta.DeletionTimestamp = new(metav1.NewTime(r.Decided))
	}
	return meta
}

func (e *entry) bindingStatus() api.Status {
	decided := metav1.NewTime(e.Record.Decided)
	scheduled := metav1.Condition{
		Type: api.ConditionScheduled, Status: metav1.ConditionTrue, Reason: api.ReasonSuccess, Message: "The clusters are chosen.",
		ObservedGeneration: e.Record.Generation, LastTransitionTime: decided,
	}
	if e.Reason != "" {
		scheduled.Status, scheduled.Reason, scheduled.Message = metav1.ConditionFalse, e.Reason, e.Problem()
	}
	applied := metav1.Condition{
		Type: api.ConditionFullyApplied, Status: metav1.ConditionTrue, Reason: api.ReasonFullyAppliedSuccess, Message: "Every copy is applied.",
		ObservedGeneration: e.Record.Generation, LastTransitionTime: metav1.NewTime(e.since),
	}
	if !e.applied {
		applied.Status, applied.Reason, applied.Message = metav1.ConditionFalse, api.ReasonFullyAppliedFailed, cmp.Or(e.Problem(), e.progress())
	}

	status := api.Status{
		SchedulerObservedGeneration: e.Record.Generation, SchedulerObservingAffinityName: e.Record.Affinity,
		LastScheduledTime: &decided, Conditions: []metav1.Condition{scheduled, applied},
	}
	status.AggregatedStatus = slices.Grow(status.AggregatedStatus, len(e.Copies))
	for i := range e.Copies {
		c := &e.Copies[i]
		status.AggregatedStatus = append(status.AggregatedStatus, api.AggregatedStatusItem{
			ClusterName: c.Cluster, Applied: c.Current(), AppliedMessage: message(c), Health: health(c), Status: reflected(c),
		})
	}
	return status
}

const underWay = "delivery " + atoll.UnderWay

// progress says what an outcome that has no problem is waiting for.
func (e *entry) progress() string {
	if e.Record.Rollout.UnderWay() && e.Rollout != nil {
		return "in progress: " + e.Rollout.Message
	}
	return underWay
}

func fullyApplied(o *engine.Outcome) bool {
	return len(o.Copies) > 0 && o.Reason == "" && len(o.Missed) == 0 &&
		!slices.ContainsFunc(o.Copies, func(c engine.Copy) bool { return !c.Current() || c.Remark.Stuck })
}

func message(c *engine.Copy) string {
	switch {
	case c.Message != "" || c.Current():
		return cmp.Or(c.Message, c.Remark.Text, c.Seen.Problem)
	case c.Want.Action == deliver.Apply:
		return underWay
	}
	return "removal " + atoll.UnderWay
}

// health is unknown for a copy that lacks the manifest which it is sent, however well it is doing.
func health(c *engine.Copy) work.Health {
	switch {
	case !c.Present || c.Want.Action == deliver.Apply && !c.Applied():
		return work.Unknown
	case c.Seen.Healthy:
		return work.Healthy
	}
	return work.Unhealthy
}

func reflected(c *engine.Copy) *runtime.RawExtension {
	if !c.Present || c.Seen.Status == "" {
		return nil
	}
	return &runtime.RawExtension{Raw: []byte(c.Seen.Status)}
}
