package hubclient

import (
	"context"

	"atoll.dev/atoll/api/atoll/v1alpha1"
)

// Issue has the hub certify a user's key.
func (c *Client) Issue(ctx context.Context, spec v1alpha1.CredentialSpec) (v1alpha1.CredentialStatus, error) {
	var answer v1alpha1.Credential
	err := c.rest.Post().Resource("credentials").Body(&v1alpha1.Credential{Spec: spec}).Do(ctx).Into(&answer)
	return answer.Status, err
}

// Keyring describes the hub's keys.
func (c *Client) Keyring(ctx context.Context) (*v1alpha1.Keyring, error) {
	answer := &v1alpha1.Keyring{}
	return answer, c.rest.Get().Resource("keyrings").Name(v1alpha1.HubName).Do(ctx).Into(answer)
}

// Rotate takes one step of a rotation.
func (c *Client) Rotate(ctx context.Context, rotation v1alpha1.KeyRotation) (*v1alpha1.KeyRotation, error) {
	rotation.Name = v1alpha1.HubName
	answer := &v1alpha1.KeyRotation{}
	return answer, c.rest.Post().Resource("keyrings").Name(rotation.Name).SubResource("rotation").Body(&rotation).Do(ctx).Into(answer)
}
