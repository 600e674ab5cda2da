package hubclient

import (
	"context"

	"atoll.dev/atoll/api/atoll/v1alpha1"
)

// Why explains the placement of an object on the hub. With diffs, the answer has its Variants too.
func (c *Client) Why(ctx context.Context, source v1alpha1.ObjectRef, diffs bool) (*v1alpha1.Explanation, error) {
	request := c.rest.Get().Resource("explanations").Name(v1alpha1.ExplanationName(source))
	if diffs {
		request = request.SubResource("diffs")
	}
	explanation := &v1alpha1.Explanation{}
	return explanation, request.Do(ctx).Into(explanation)
}
