package hubclient

import (
	"context"

	"atoll.dev/atoll/api/atoll/v1alpha1"
)

// Plan returns what a change would do. It stores nothing.
func (c *Client) Plan(ctx context.Context, spec v1alpha1.PlanSpec) (*v1alpha1.PlanStatus, error) {
	var plan v1alpha1.Plan
	err := c.rest.Post().Resource("plans").Body(&v1alpha1.Plan{Spec: spec}).Do(ctx).Into(&plan)
	return &plan.Status, err
}
