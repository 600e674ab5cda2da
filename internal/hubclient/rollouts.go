package hubclient

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"atoll.dev/atoll/api/atoll/v1alpha1"
)

// Rollouts returns those of a namespace, without the clusters of their stages. With no namespace
// it returns all, and those of cluster-wide objects too if the caller may read them.
func (c *Client) Rollouts(ctx context.Context, namespace string) ([]v1alpha1.Rollout, error) {
	var list v1alpha1.RolloutList
	if err := c.rest.Get().Namespace(namespace).Resource("rollouts").Do(ctx).Into(&list); err != nil || namespace != "" {
		return list.Items, err
	}
	wide, err := c.clusterRollouts(ctx)
	if apierrors.IsForbidden(err) {
		err = nil
	}
	return append(wide, list.Items...), err
}

func (c *Client) clusterRollouts(ctx context.Context) (rollouts []v1alpha1.Rollout, err error) {
	var list v1alpha1.ClusterRolloutList
	err = c.rest.Get().Resource("clusterrollouts").Do(ctx).Into(&list)
	for i := range list.Items {
		rollouts = append(rollouts, v1alpha1.Rollout(list.Items[i]))
	}
	return rollouts, err
}

// Rollout returns that of an object on the hub. The error is NotFound if the object is not rolled out in stages.
func (c *Client) Rollout(ctx context.Context, source v1alpha1.ObjectRef) (*v1alpha1.Rollout, error) {
	usual := usualName(source.Kind, source.Name)
	found, err := c.rolloutNamed(ctx, source.Namespace, usual)
	if err == nil && found.Source == source || err != nil && !apierrors.IsNotFound(err) {
		return found, err
	}

	// A name that was taken, or is too long, ends in a digest.
	var all []v1alpha1.Rollout
	if source.Namespace == "" {
		all, err = c.clusterRollouts(ctx)
	} else {
		all, err = c.Rollouts(ctx, source.Namespace)
	}
	if i := slices.IndexFunc(all, func(r v1alpha1.Rollout) bool { return r.Source == source }); i >= 0 {
		return c.rolloutNamed(ctx, source.Namespace, all[i].Name)
	}
	if err == nil {
		err = apierrors.NewNotFound(v1alpha1.GroupVersion.WithResource("rollouts").GroupResource(), usual)
	}
	return nil, err
}

func (c *Client) rolloutNamed(ctx context.Context, namespace, name string) (*v1alpha1.Rollout, error) {
	found, result := &v1alpha1.Rollout{}, toRollout(c.rest.Get(), namespace, name).Do(ctx)
	if namespace == "" {
		return found, result.Into((*v1alpha1.ClusterRollout)(found))
	}
	return found, result.Into(found)
}

// SteerRollout approves, pauses, resumes or undoes a rollout. Of seen it reads the namespace, the name, and the
// status's revision and stage. The error is a Conflict if the rollout has moved on from those, or cannot do as asked.
func (c *Client) SteerRollout(ctx context.Context, verb v1alpha1.RolloutVerb, seen *v1alpha1.Rollout) error {
	request := &v1alpha1.RolloutRequest{ObjectMeta: metav1.ObjectMeta{Name: seen.Name}, Revision: seen.Status.Revision, Stage: seen.Status.Stage}
	return toRollout(c.rest.Post(), seen.Namespace, seen.Name).SubResource(string(verb)).Body(request).Do(ctx).Error()
}

func toRollout(request *rest.Request, namespace, name string) *rest.Request {
	if namespace == "" {
		return request.Resource("clusterrollouts").Name(name)
	}
	return request.Namespace(namespace).Resource("rollouts").Name(name)
}
