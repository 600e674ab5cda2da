package dashboard

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/internal/hubclient"
)

// clusterRow is what the page shows of a Cluster.
type clusterRow struct {
	Name    string            `json:"name"`
	State   string            `json:"state"`
	Message string            `json:"message,omitempty"`
	Labels  map[string]string `json:"labels,omitempty"`
	Taints  []string          `json:"taints,omitempty"`
	Mode    cluster.SyncMode  `json:"mode"`
	Version string            `json:"version,omitempty"`
	// Nodes are those that are ready. Use is what Pods request, in cores, bytes and Pods.
	Nodes *share                        `json:"nodes,omitempty"`
	Use   map[corev1.ResourceName]share `json:"use,omitempty"`
}

type share struct {
	Part  float64 `json:"part"`
	Whole float64 `json:"whole"`
}

func rowOf(c *hubclient.Cluster) clusterRow {
	row := clusterRow{Name: c.Name, State: "Ready", Labels: c.Labels, Mode: c.Spec.SyncMode, Version: c.Status.KubernetesVersion}
	for _, taint := range c.Spec.Taints {
		row.Taints = append(row.Taints, taint.ToString())
	}
	switch ready, why := c.Readiness(); {
	case ready == "":
		row.State, row.Message = "Joining", why
		return row
	case ready != metav1.ConditionTrue:
		row.State, row.Message = "NotReady", why
		return row
	case c.DeletionTimestamp != nil:
		row.State = "Unjoining"
	case c.Draining():
		row.State = "Draining"
	case c.Cordoned():
		row.State = "Cordoned"
	}
	if nodes := c.Status.NodeSummary; nodes != nil {
		row.Nodes = &share{float64(nodes.ReadyNum), float64(nodes.TotalNum)}
	}
	if resources := c.Status.ResourceSummary; resources != nil {
		row.Use = map[corev1.ResourceName]share{}
		for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourcePods} {
			part, whole := resources.Allocated[name], resources.Allocatable[name]
			row.Use[name] = share{part.AsApproximateFloat64(), whole.AsApproximateFloat64()}
		}
	}
	return row
}
