package hubclient

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/karmada/cluster"
)

var clusters = cluster.GroupVersion.WithResource("clusters")

// Cluster is what is shown of a member. It leaves out the member's APIs, which are most of a Cluster's bytes.
type Cluster struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec   cluster.Spec `json:"spec"`
	Status struct {
		KubernetesVersion string                   `json:"kubernetesVersion"`
		Conditions        []metav1.Condition       `json:"conditions"`
		NodeSummary       *cluster.NodeSummary     `json:"nodeSummary"`
		ResourceSummary   *cluster.ResourceSummary `json:"resourceSummary"`
	} `json:"status"`
}

// Clusters returns every member.
func (c *Client) Clusters(ctx context.Context) ([]Cluster, error) {
	return list[Cluster](ctx, c.get(clusters, ""))
}

// Cluster returns one member in full.
func (c *Client) Cluster(ctx context.Context, name string) (*cluster.Cluster, error) {
	found := &cluster.Cluster{}
	return found, c.Read(ctx, found, clusters, "", name)
}

// Readiness is empty before the first probe. Unless it is True, why says so, and the member's counts are old.
func (c *Cluster) Readiness() (ready metav1.ConditionStatus, why string) {
	switch ready := meta.FindStatusCondition(c.Status.Conditions, cluster.ConditionReady); {
	case ready == nil:
		return "", "not probed yet"
	case ready.Status != metav1.ConditionTrue:
		return ready.Status, cmp.Or(ready.Message, ready.Reason)
	}
	return metav1.ConditionTrue, ""
}

// Draining reports whether the member has the taint of atoll drain.
func (c *Cluster) Draining() bool {
	return slices.ContainsFunc(c.Spec.Taints, func(t corev1.Taint) bool { return t.Key == atoll.DrainTaint })
}

// Cordoned reports whether the member has the taint of atoll cordon.
func (c *Cluster) Cordoned() bool {
	return slices.ContainsFunc(c.Spec.Taints, func(t corev1.Taint) bool { return t.Key == cluster.TaintUnschedulable })
}
