package taint

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
	"atoll.dev/atoll/internal/source/custody"
)

const (
	workers    = 4
	retryDelay = 2 * time.Second
)

var (
	clusters = object.Resource{Group: cluster.GroupVersion.Group, Version: cluster.GroupVersion.Version, Kind: "Cluster", Plural: "clusters"}
	policies = object.Resource{Group: policy.GroupVersion.Group, Version: policy.GroupVersion.Version, Kind: "ClusterTaintPolicy", Plural: "clustertaintpolicies"}
)

type controller struct {
	clusters, policies *mirror.Mirror
	queue              *queue.Queue
}

// Run keeps the taints of the hub's Clusters as its policies say, until ctx ends.
func Run(ctx context.Context, hub *rest.Config) error {
	client, err := mirror.NewClient(hub)
	if err != nil {
		return err
	}
	c := &controller{queue: queue.New()}
	c.clusters = &mirror.Mirror{Client: client, Resource: clusters, Sight: c.sightChanged, Changed: func(_, after *object.Object) { c.wake(after) }}
	c.policies = &mirror.Mirror{Client: client, Resource: policies, Sight: c.sightChanged, Changed: func(_, _ *object.Object) { c.clusters.Each(c.wake) }}

	var running sync.WaitGroup
	running.Go(func() { c.clusters.Run(ctx) })
	running.Go(func() { c.policies.Run(ctx) })
	c.queue.Run(ctx, workers, c.work)
	running.Wait()
	return nil
}

func (c *controller) wake(stored *object.Object) {
	if stored != nil {
		c.queue.Add(queue.Routine, clusters.Key("", stored.Name))
	}
}

// sightChanged makes up for the work that was dropped while a mirror could not see.
func (c *controller) sightChanged(error) { c.clusters.Each(c.wake) }

func (c *controller) work(ctx context.Context, key object.Key) time.Duration {
	stored, err := custody.Get(c.clusters, "", key.Name)
	if err != nil || stored.Object == nil || c.policies.Err() != nil {
		return 0
	}
	// A conflict or a deletion comes back through the watch.
	if err := c.settle(ctx, &stored); err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) && ctx.Err() == nil {
		klog.FromContext(ctx).Error(err, "Cannot apply the taint policies", "cluster", key.Name)
		return retryDelay
	}
	return 0
}

func (c *controller) settle(ctx context.Context, stored *custody.Object) error {
	all, err := c.allPolicies()
	if err != nil || len(all) == 0 {
		return err
	}
	var member cluster.Cluster
	if err := object.Unmarshal(stored.JSON, &member); err != nil {
		return err
	}
	taints := Decide(&member, all)
	if equality.Semantic.DeepEqual(taints, member.Spec.Taints) {
		return nil
	}
	return stored.Patch(ctx, stored.Ref, "", object.Tree{"spec": object.Tree{"taints": taints}})
}

func (c *controller) allPolicies() (all []*policy.ClusterTaintPolicy, err error) {
	c.policies.Each(func(stored *object.Object) {
		p := &policy.ClusterTaintPolicy{}
		all, err = append(all, p), errors.Join(err, object.Unmarshal(stored.JSON, p))
	})
	return all, err
}
