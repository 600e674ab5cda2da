package hubclient

import (
	"context"

	"atoll.dev/atoll/api/atoll/v1alpha1"
)

// Checkup has the hub examine itself and its members.
func (c *Client) Checkup(ctx context.Context) (*v1alpha1.Checkup, error) {
	answer := &v1alpha1.Checkup{}
	return answer, c.rest.Get().Resource("checkups").Name(v1alpha1.HubName).Do(ctx).Into(answer)
}
