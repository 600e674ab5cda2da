package placement

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/google/uuid"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"

	"atoll.dev/atoll/api/ocm"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/phrase"
	"atoll.dev/atoll/internal/placement/choice"
	"atoll.dev/atoll/internal/registry"
)

// decisionSize is the most clusters that one PlacementDecision names.
const decisionSize = 100

type placementDecision = clusterv1beta1.PlacementDecision

// DecisionShelf serves PlacementDecisions.
type DecisionShelf = registry.Shelf[placementDecision, *placementDecision]

// NewDecisionShelf returns one that a Decider opens.
func NewDecisionShelf() *DecisionShelf {
	return registry.NewShelf(ocm.PlacementVersion.WithResource("placementdecisions").GroupResource(), &clusterv1beta1.PlacementDecisionList{},
		registry.Table[*placementDecision]{
			{Name: "Group", Value: func(d *placementDecision) string { return d.Labels[clusterv1beta1.DecisionGroupNameLabel] }},
			{Name: "Clusters", Value: func(d *placementDecision) string {
				var clusters []string
				for _, chosen := range d.Status.Decisions {
					clusters = append(clusters, chosen.ClusterName)
				}
				return phrase.List(clusters)
			}},
		})
}

// shown is what the shelf has of a Placement.
type shown struct {
	uid    types.UID
	groups []choice.Group
	status []clusterv1beta1.DecisionGroupStatus
}

// show puts a decision on the shelf, and returns its groups as the Placement's status has them.
func (k *keeper) show(placement *object.Object, decision *choice.Decision) []clusterv1beta1.DecisionGroupStatus {
	key := types.NamespacedName{Namespace: placement.Namespace, Name: placement.Name}
	if last := k.shown[key]; last.uid != placement.UID || !reflect.DeepEqual(last.groups, decision.Groups) {
		var head metav1.PartialObjectMetadata
		_ = object.Unmarshal(placement.JSON, &head) // It has been decoded for the decision.
		objects, status := decisionsOf(&head, decision.Groups)
		k.shelf.Put(key, objects)
		k.shown[key] = shown{placement.UID, decision.Groups, status}
	}
	return k.shown[key].status
}

// decisionsOf gives a Placement that has chosen nothing one decision that is empty, as readers expect.
func decisionsOf(placement metav1.Object, groups []choice.Group) (objects []*placementDecision, status []clusterv1beta1.DecisionGroupStatus) {
	if len(groups) == 0 {
		groups = []choice.Group{{}}
	}
	for i, group := range groups {
		s := clusterv1beta1.DecisionGroupStatus{
			DecisionGroupIndex: int32(i), DecisionGroupName: group.Name, ClustersCount: int32(len(group.Clusters)), //nolint:gosec // Few.
		}
		parts := slices.Collect(slices.Chunk(group.Clusters, decisionSize))
		if len(parts) == 0 {
			parts = [][]string{nil}
		}
		for _, clusters := range parts {
			d := newDecision(placement, len(objects)+1, clusters)
			d.Labels[clusterv1beta1.DecisionGroupNameLabel], d.Labels[clusterv1beta1.DecisionGroupIndexLabel] = group.Name, strconv.Itoa(i)
			objects, s.Decisions = append(objects, d), append(s.Decisions, d.Name)
		}
		status = append(status, s)
	}
	return objects, status
}

func newDecision(placement metav1.Object, number int, clusters []string) *placementDecision {
	name := fmt.Sprintf("%s-decision-%d", placement.GetName(), number)
	d := &placementDecision{ObjectMeta: metav1.ObjectMeta{
		Namespace: placement.GetNamespace(), Name: name, CreationTimestamp: placement.GetCreationTimestamp(),
		UID:             types.UID(uuid.NewSHA1(uuid.Nil, []byte(string(placement.GetUID())+name)).String()),
		Labels:          map[string]string{clusterv1beta1.PlacementLabel: placement.GetName()},
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(placement, Placements.GroupVersionKind())},
	}}
	d.Status.Decisions = make([]clusterv1beta1.ClusterDecision, len(clusters))
	for i, cluster := range clusters {
		d.Status.Decisions[i].ClusterName = cluster
	}
	return d
}
