package computed

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/object"
)

// mostMessages keeps a summary small when each member words its trouble differently.
const mostMessages = 20

var gravestFirst = []v1alpha1.CopyState{
	v1alpha1.CopyStuck, v1alpha1.CopyUnreachable, v1alpha1.CopyUnhealthy, v1alpha1.CopyHeld,
	v1alpha1.CopyWaiting, v1alpha1.CopyUpdating, v1alpha1.CopyLeaving, v1alpha1.CopyBehind, v1alpha1.CopyHealthy, v1alpha1.CopyAbsent,
}

func byGravity(a, b v1alpha1.CopyState) int {
	return slices.Index(gravestFirst, a) - slices.Index(gravestFirst, b)
}

func placementSummaries(e *entry, namespace string) []*v1alpha1.PlacementSummary {
	if !e.in(namespace) {
		return nil
	}
	return []*v1alpha1.PlacementSummary{{ObjectMeta: e.summaryMeta(), Summary: e.summary()}}
}

func clusterPlacementSummaries(e *entry, _ string) []*v1alpha1.ClusterPlacementSummary {
	if e.Record.Source.Namespace != "" {
		return nil
	}
	return []*v1alpha1.ClusterPlacementSummary{{ObjectMeta: e.summaryMeta(), Summary: e.summary()}}
}

func (e *entry) summaryMeta() metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: e.Record.Source.Namespace, Name: e.Record.Name,
		ResourceVersion: strconv.FormatUint(e.version, 10), CreationTimestamp: metav1.NewTime(e.Record.Created),
	}
}

func (e *entry) summary() v1alpha1.Summary {
	s := v1alpha1.Summary{
		Source: v1alpha1.ObjectRef(e.Record.Source.Key()), UID: e.Record.Source.UID, Generation: e.Intent.Generation,
		Everywhere: !e.bound(), Divided: e.Record.Replicas > 0 && e.Record.Rules.Divides(), Adopting: e.Record.Rules.Adopt,
		Applied: e.applied, State: v1alpha1.CopyAbsent, Problem: e.Problem(), Copies: groups(e.Copies),
	}
	for _, use := range e.Uses {
		if use.Propagate {
			s.NeededBy = append(s.NeededBy, v1alpha1.ObjectRef(use.Source))
		}
	}
	if claim := e.Record.Rules.Claim; claim.ID != "" {
		s.Policy = claim.String()
	}
	if e.Rollout != nil {
		s.Rollout = new(*e.Rollout)
		s.Rollout.Stages = nil
	}
	if len(s.Copies) > 0 {
		s.State = s.Copies[0].State
	}
	if e.Reason != "" {
		s.State = v1alpha1.CopyStuck
	} else if len(e.Missed) > 0 && byGravity(v1alpha1.CopyWaiting, s.State) < 0 {
		s.State = v1alpha1.CopyWaiting
	}
	return s
}

// standing is all that a group's copies have in common.
type standing struct {
	state                   v1alpha1.CopyState
	applied, leaving, stays bool
	reason                  v1alpha1.CopyReason
	replicas, ready         int32
	message                 string
}

func groups(copies []engine.Copy) (all []v1alpha1.CopyGroup) {
	index, messages := map[standing]int{}, 0
	for i := range copies {
		c := &copies[i]
		s := standingOf(c)
		if _, known := index[s]; !known && s.message != "" {
			if messages++; messages > mostMessages {
				s.message = ""
			}
		}
		at, known := index[s]
		if !known {
			at, index[s] = len(all), len(all)
			all = append(all, v1alpha1.CopyGroup{
				State: s.state, Applied: s.applied, Leaving: s.leaving, Stays: s.stays, Reason: s.reason,
				Replicas: s.replicas, Ready: s.ready, Message: s.message,
			})
		}
		all[at].Clusters = append(all[at].Clusters, c.Cluster)
	}
	slices.SortStableFunc(all, func(a, b v1alpha1.CopyGroup) int { return byGravity(a.State, b.State) })
	return all
}

func standingOf(c *engine.Copy) standing {
	s := standing{
		state: state(c), applied: c.Current(), leaving: c.Want.Action.Removes(), stays: c.Remark.Stays, reason: reason(c),
		replicas: c.Entry.Replicas, message: cmp.Or(c.Message, c.Remark.Text, c.Seen.Problem),
	}
	if !c.Present {
		return s
	}
	// An override or an autoscaler may have the last word on the count.
	s.replicas = cmp.Or(c.Seen.Replicas, s.replicas)
	if c.Seen.Healthy {
		s.ready = s.replicas
		return s
	}
	var status struct {
		Ready   int32  `json:"readyReplicas"`
		Updated *int32 `json:"updatedReplicas"`
	}
	if object.Unmarshal([]byte(c.Seen.Status), &status) != nil {
		return s
	}
	s.ready = max(0, min(status.Ready, s.replicas))
	// Old Pods count as ready, which would leave a stalled update unexplained.
	if status.Updated != nil && *status.Updated < s.replicas {
		s.message = cmp.Or(s.message, fmt.Sprintf("has updated %d of its %d replicas", *status.Updated, s.replicas))
	}
	return s
}

func reason(c *engine.Copy) v1alpha1.CopyReason {
	switch {
	case c.Reason == deliver.Stranger:
		return v1alpha1.ReasonStranger
	case c.Reason == deliver.Paused:
		return v1alpha1.ReasonPaused
	case c.Reason == deliver.KeptForGood, c.Reason == deliver.HoldsData:
		return v1alpha1.ReasonKeptForGood
	case c.Reason == deliver.KeptForWorkload:
		return v1alpha1.ReasonKeptForWorkload
	case c.Behind && c.Applied() && c.Present:
		return v1alpha1.ReasonBehind
	case c.Message == "" && !c.Current():
		return v1alpha1.ReasonUnderWay
	}
	return ""
}

func state(c *engine.Copy) v1alpha1.CopyState {
	switch leaving := c.Want.Action.Removes(); {
	case c.Away:
		return v1alpha1.CopyUnreachable
	case leaving && c.Entry.Guarded():
		return v1alpha1.CopyHeld
	case leaving && (c.Want.Hold != "" || c.Phase != deliver.Stuck):
		return v1alpha1.CopyLeaving
	case c.Phase == deliver.Stuck && deliberate(c.Want.Hold):
		return v1alpha1.CopyWaiting
	case c.Phase == deliver.Stuck:
		return v1alpha1.CopyStuck
	case c.Phase != deliver.Done:
		return v1alpha1.CopyUpdating
	case c.Behind && !c.Present:
		return v1alpha1.CopyWaiting
	case !c.Seen.Healthy:
		return v1alpha1.CopyUnhealthy
	case c.Behind:
		return v1alpha1.CopyBehind
	}
	return v1alpha1.CopyHealthy
}

// deliberate tells a hold that someone asked for from one that stands for a failure, such as an override's.
func deliberate(hold string) bool {
	return strings.HasPrefix(hold, "waiting")
}
