package hubclient

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"atoll.dev/atoll/api/atoll/v1alpha1"
)

// Holds returns the removal guard's holds.
func (c *Client) Holds(ctx context.Context) ([]v1alpha1.Hold, error) {
	var list v1alpha1.HoldList
	err := c.rest.Get().Resource("holds").Do(ctx).Into(&list)
	return list.Items, err
}

// ApproveHold lets the removals of a hold go ahead.
func (c *Client) ApproveHold(ctx context.Context, name string) error {
	approval := &v1alpha1.HoldApproval{ObjectMeta: metav1.ObjectMeta{Name: name}}
	return c.rest.Post().Resource("holds").Name(name).SubResource("approval").Body(approval).Do(ctx).Error()
}
