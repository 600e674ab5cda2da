package placement

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"

	"atoll.dev/atoll/api/ocm"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/phrase"
	"atoll.dev/atoll/internal/placement/choice"
	"atoll.dev/atoll/internal/source/custody"
)

func tellPlacement(ctx context.Context, placement *custody.Object, decision *choice.Decision, groups []clusterv1beta1.DecisionGroupStatus) error {
	var stored ocm.Placement
	if err := object.Unmarshal(placement.JSON, &stored); err != nil {
		return err
	}
	message := cmp.Or(decision.Message, "it has the clusters that it asks for")
	if kept := slices.DeleteFunc(slices.Sorted(maps.Keys(decision.Through)), decision.Has); len(kept) > 0 {
		message += "; what was sent to " + phrase.List(kept) + " stays there as it is"
	}
	next := stored.Status.DeepCopy()
	next.NumberOfSelectedClusters, next.DecisionGroups = int32(len(decision.Chosen)), groups //nolint:gosec // Few.
	for _, c := range []metav1.Condition{
		object.Condition(clusterv1beta1.PlacementConditionMisconfigured, false, "Succeedconfigured", "the spec is valid"),
		object.Condition(clusterv1beta1.PlacementConditionSatisfied, decision.Reason == "", cmp.Or(decision.Reason, "AllDecisionsScheduled"), message),
	} {
		c.ObservedGeneration = placement.Generation
		meta.SetStatusCondition(&next.Conditions, c)
	}
	if equality.Semantic.DeepEqual(next, &stored.Status) {
		return nil
	}
	return placement.SetStatus(ctx, next)
}

// syncSets says only whether each set is empty, since a count would cost a write at each join.
func (k *keeper) syncSets(ctx context.Context) error {
	for name, selector := range ocm.StandingClusterSets {
		if err := k.ensureSet(ctx, name, selector); err != nil {
			return err
		}
	}
	k.mu.Lock()
	fleet := k.clusters()
	k.mu.Unlock()
	for _, set := range all(k.sets) {
		has, err := testOf(set)
		if err != nil {
			return err
		}
		empty := object.Condition(clusterv1beta2.ManagedClusterSetConditionEmpty, true, "NoClusterMatched", "no cluster is in the set")
		if slices.ContainsFunc(fleet, func(c choice.Cluster) bool { return has(&c) }) {
			empty = object.Condition(empty.Type, false, "ClustersSelected", "the set has clusters")
		}
		if err := tell(ctx, k.sets, set, empty); err != nil {
			return err
		}
	}
	return nil
}

func (k *keeper) ensureSet(ctx context.Context, name string, selector clusterv1beta2.ManagedClusterSelector) error {
	set, err := custody.Get(k.sets, "", name)
	if err != nil || set.Object != nil {
		return err
	}
	// Only this encoder keeps a selector that is empty.
	manifest, err := json.Marshal(object.Tree{"metadata": object.Tree{"name": name}, "spec": object.Tree{"clusterSelector": selector}})
	if err == nil {
		_, err = k.sets.Client.Create(ctx, set.Ref, manifest)
	}
	if err != nil {
		return fmt.Errorf("create the cluster set %s: %w", name, err)
	}
	return nil
}

func (k *keeper) syncBinding(ctx context.Context, key object.Key) error {
	set, err := custody.Get(k.sets, "", key.Name)
	if err != nil {
		return err
	}
	binding, err := custody.Get(k.bindings, key.Namespace, key.Name)
	if err != nil || binding.Object == nil {
		return err
	}
	bound := object.Condition(clusterv1beta2.ClusterSetBindingBoundType, true, "ClusterSetBound", "the cluster set exists")
	if set.Object == nil || set.Deleting() {
		bound = object.Condition(bound.Type, false, "ClusterSetNotFound", "there is no ManagedClusterSet of that name")
	}
	return tell(ctx, k.bindings, binding.Object, bound)
}

// tell sets the condition of an object whose status has nothing else. One that has changed since it was seen comes up again.
func tell(ctx context.Context, m *mirror.Mirror, seen *object.Object, c metav1.Condition) error {
	o, err := custody.Get(m, seen.Namespace, seen.Name)
	if err != nil || o.Object != seen {
		return err
	}
	status, err := custody.Status[custody.Conditions](o.Object)
	if err != nil {
		return err
	}
	if c.ObservedGeneration = o.Generation; !meta.SetStatusCondition(&status.Conditions, c) {
		return nil
	}
	return o.SetStatus(ctx, status)
}
