package cli

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/karmada/cluster"
)

// A fleetReport shows each cluster, and the objects that are stuck.
type fleetReport struct {
	Clusters []clusterReport `json:"clusters"`
	Stuck    []stuckObject   `json:"stuck"`
	Notes    []string        `json:"notes,omitempty"`
	waitingReport
}

type clusterReport struct {
	Name string `json:"name"`
	// Ready is empty for a cluster that the caller knows only from the copies in it.
	Ready         metav1.ConditionStatus `json:"ready,omitempty"`
	Message       string                 `json:"message,omitempty"`
	Cordoned      bool                   `json:"cordoned,omitempty"`
	Unjoining     bool                   `json:"unjoining,omitempty"`
	Version       string                 `json:"version,omitempty"`
	ReadyNodes    *tally                 `json:"readyNodes,omitempty"`
	AppliedCopies tally                  `json:"appliedCopies"`
}

type stuckObject struct {
	objectRef
	Message string `json:"message"`
}

func reportFleet(clusters []cluster.Cluster, objects []objectReport, notes []string) *fleetReport {
	r := &fleetReport{Clusters: []clusterReport{}, Stuck: []stuckObject{}, Notes: notes}
	rows := map[string]clusterReport{}
	for i := range clusters {
		rows[clusters[i].Name] = reportCluster(&clusters[i])
	}
	for _, o := range objects {
		if o.Stuck != "" && !o.rollsOut() {
			r.Stuck = append(r.Stuck, stuckObject{o.objectRef, o.Stuck})
		}
		for _, c := range o.Copies {
			row := rows[c.Cluster]
			row.Name = c.Cluster
			row.AppliedCopies.Total++
			if c.Applied {
				row.AppliedCopies.Count++
			}
			rows[c.Cluster] = row
		}
	}
	for _, name := range slices.Sorted(maps.Keys(rows)) {
		r.Clusters = append(r.Clusters, rows[name])
	}
	return r
}

func reportCluster(c *cluster.Cluster) clusterReport {
	r := clusterReport{
		Name:      c.Name,
		Version:   c.Status.KubernetesVersion,
		Cordoned:  slices.ContainsFunc(c.Spec.Taints, func(t corev1.Taint) bool { return t.Key == cluster.TaintUnschedulable }),
		Unjoining: c.DeletionTimestamp != nil,
	}
	switch ready := meta.FindStatusCondition(c.Status.Conditions, cluster.ConditionReady); {
	case ready == nil:
		r.Ready, r.Message = metav1.ConditionUnknown, "not probed yet"
	case ready.Status != metav1.ConditionTrue:
		r.Ready, r.Message = ready.Status, cmp.Or(ready.Message, ready.Reason)
	default:
		r.Ready = metav1.ConditionTrue
		// The counts of a member that cannot be seen are old, so only a ready one has them.
		if nodes := c.Status.NodeSummary; nodes != nil {
			r.ReadyNodes = &tally{Count: nodes.ReadyNum, Total: nodes.TotalNum}
		}
	}
	return r
}

func (r *fleetReport) write(p *page) {
	p.line("CLUSTER", "STATUS", "VERSION", "NODES", "COPIES", "MESSAGE")
	for _, c := range r.Clusters {
		p.line(c.Name, c.status(), cmp.Or(c.Version, "-"), c.ReadyNodes.String(), c.AppliedCopies.String(), c.Message)
	}
	// The pause and the rollouts have tables of their own.
	told := map[stuckObject]bool{}
	for i := range r.Rollouts {
		told[stuckObject{namedRef(r.Rollouts[i].Source), r.Rollouts[i].Status.Message}] = true
	}
	pauseTold := r.Recovery != nil && r.Recovery.Resumption != nil
	var stuck [][]string
	for _, o := range r.Stuck {
		if !told[o] && (!pauseTold || !isOnlyPaused(o.Message)) {
			stuck = append(stuck, []string{o.String(), o.Message})
		}
	}
	if p.table([]string{"STUCK", "MESSAGE"}, firstRows(stuck), len(stuck)); len(r.Stuck) == 0 {
		p.paragraph("Nothing is stuck.")
	}
	r.waitingReport.write(p)
	p.paragraph(r.Notes...)
}

func isOnlyPaused(message string) bool {
	return strings.HasSuffix(message, atoll.Paused) && !strings.Contains(message, ";")
}

// status reads as a node's does in kubectl.
func (c *clusterReport) status() string {
	status := map[metav1.ConditionStatus]string{
		metav1.ConditionTrue: "Ready", metav1.ConditionFalse: "NotReady", metav1.ConditionUnknown: "Unknown",
	}[c.Ready]
	if c.Cordoned {
		status += ",Cordoned"
	}
	if c.Unjoining {
		status += ",Unjoining"
	}
	return cmp.Or(status, "-")
}
