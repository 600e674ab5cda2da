package hubclient

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/api/karmada/binding"
)

// Both resources have the same fields.
var (
	summaries        = v1alpha1.GroupVersion.WithResource("placementsummaries")
	clusterSummaries = v1alpha1.GroupVersion.WithResource("clusterplacementsummaries")
)

// Summaries returns those of a namespace's objects, or for "" those of cluster-wide objects.
func (c *Client) Summaries(ctx context.Context, namespace string) ([]v1alpha1.PlacementSummary, error) {
	if namespace == "" {
		return list[v1alpha1.PlacementSummary](ctx, c.get(clusterSummaries, ""))
	}
	return list[v1alpha1.PlacementSummary](ctx, c.get(summaries, namespace))
}

// AllSummaries returns those of cluster-wide objects, and then those of every namespace.
func (c *Client) AllSummaries(ctx context.Context) ([]v1alpha1.PlacementSummary, error) {
	wide, err := c.Summaries(ctx, "")
	if err != nil {
		return nil, err
	}
	namespaced, err := list[v1alpha1.PlacementSummary](ctx, c.get(summaries, ""))
	return append(wide, namespaced...), err
}

// SeesClusterWide is false for a tenant, who may not list the summaries of cluster-wide objects.
func (c *Client) SeesClusterWide(ctx context.Context) bool {
	return !apierrors.IsForbidden(c.get(clusterSummaries, "").Param("fieldSelector", "metadata.name=none").Do(ctx).Error())
}

// SummaryOf returns nil if the hub places a template nowhere.
func (c *Client) SummaryOf(ctx context.Context, template *metav1.PartialObjectMetadata) (*v1alpha1.PlacementSummary, error) {
	resource, usual := summaries, &v1alpha1.PlacementSummary{}
	if template.Namespace == "" {
		resource = clusterSummaries
	}
	switch err := c.Read(ctx, usual, resource, template.Namespace, usualName(template.Kind, template.Name)); {
	case err != nil && !apierrors.IsNotFound(err):
		return nil, err
	case usual.Summary.UID == template.UID:
		return usual, nil
	case !slices.Contains(template.Finalizers, atoll.Finalizer):
		// Nothing is delivered without it, so there is no need to list the namespace.
		return nil, nil
	}
	all, err := c.Summaries(ctx, template.Namespace)
	if i := slices.IndexFunc(all, func(s v1alpha1.PlacementSummary) bool { return s.Summary.UID == template.UID }); i >= 0 {
		return &all[i], nil
	}
	return nil, err
}

// Binding returns the binding that a summary sums up, or nil if there is none. A cluster-wide one has the same fields.
func (c *Client) Binding(ctx context.Context, s *v1alpha1.PlacementSummary) (*binding.ResourceBinding, error) {
	resource, found := "resourcebindings", &binding.ResourceBinding{}
	if s.Namespace == "" {
		resource = "clusterresourcebindings"
	}
	err := c.Read(ctx, found, binding.GroupVersion.WithResource(resource), s.Namespace, s.Name)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return found, err
}

// Copies returns the group of each cluster's copy. It takes nil for an object that is placed nowhere.
func Copies(s *v1alpha1.Summary) map[string]*v1alpha1.CopyGroup {
	if s == nil {
		return nil
	}
	copies := map[string]*v1alpha1.CopyGroup{}
	for i := range s.Copies {
		for _, cluster := range s.Copies[i].Clusters {
			copies[cluster] = &s.Copies[i]
		}
	}
	return copies
}
