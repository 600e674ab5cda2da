package rebalance

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"atoll.dev/atoll/api/karmada/apps"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
	"atoll.dev/atoll/internal/source/custody"
)

const (
	workers    = 2
	retryDelay = 2 * time.Second
)

var rebalancers = object.Resource{Group: apps.GroupVersion.Group, Version: apps.GroupVersion.Version, Kind: "WorkloadRebalancer", Plural: "workloadrebalancers"}

// A Func stores the request to place a template afresh, unless one of that time or later is stored already.
// It reports whether the template is placed at all.
type Func = func(ctx context.Context, template object.Key, token time.Time) (found bool, err error)

type controller struct {
	rebalancers *mirror.Mirror
	rebalance   Func
}

// Run serves the hub's WorkloadRebalancers until ctx ends.
func Run(ctx context.Context, hub *rest.Config, rebalance Func) error {
	client, err := mirror.NewClient(hub)
	if err != nil {
		return err
	}
	due := queue.New()
	c := &controller{rebalance: rebalance, rebalancers: &mirror.Mirror{
		Client: client, Resource: rebalancers,
		Changed: func(_, after *object.Object) {
			if after != nil {
				due.Add(queue.Routine, rebalancers.Key("", after.Name))
			}
		},
	}}
	var running sync.WaitGroup
	running.Go(func() { c.rebalancers.Run(ctx) })
	due.Run(ctx, workers, c.work)
	running.Wait()
	return nil
}

func (c *controller) work(ctx context.Context, key object.Key) time.Duration {
	stored, err := custody.Get(c.rebalancers, "", key.Name)
	if err != nil {
		return retryDelay
	}
	if stored.Object == nil || stored.Deleting() {
		return 0
	}
	delay, err := c.settle(ctx, &stored)
	// A conflict or a deletion comes back through the watch.
	if err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) && ctx.Err() == nil {
		klog.FromContext(ctx).Error(err, "Cannot serve a WorkloadRebalancer", "name", key.Name)
		return retryDelay
	}
	return delay
}

// settle takes a rebalancer one step on, and returns how long it has left to live if that is all that remains.
func (c *controller) settle(ctx context.Context, stored *custody.Object) (time.Duration, error) {
	var r apps.WorkloadRebalancer
	if err := object.Unmarshal(stored.JSON, &r); err != nil {
		return 0, err
	}
	now := time.Now()
	status, err := advance(&r, now, func(w apps.ObjectReference) (bool, error) {
		group := schema.FromAPIVersionAndKind(w.APIVersion, w.Kind).Group
		return c.rebalance(ctx, object.Key{Group: group, Kind: w.Kind, Namespace: w.Namespace, Name: w.Name}, token(&r, now))
	})
	if !equality.Semantic.DeepEqual(status, r.Status) {
		return 0, errors.Join(err, stored.SetStatus(ctx, status))
	}
	end, expires := expiry(&r)
	if err != nil || !expires {
		return 0, err
	}
	if now.Before(end) {
		return end.Sub(now), nil
	}
	return 0, c.rebalancers.Client.Delete(ctx, stored.Ref, &stored.Meta)
}
