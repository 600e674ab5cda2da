package hub

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	coordinationv1 "k8s.io/client-go/applyconfigurations/coordination/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/klog/v2"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/internal/election"
)

// leaseName is that of the Lease in kube-system that names the leader.
const leaseName = "atoll"

// campaign has the replica lead whenever it is elected. It returns once the
// replica first leads or knows who does. A lone hub fails if its first term cannot begin; one of several makes way.
func (r *replica) campaign(ctx context.Context, hub *runningHub) error {
	settled := make(chan error, 1)
	settle := func(err error) {
		select {
		case settled <- err:
		default:
		}
	}
	candidate := &election.Candidate{
		Store: hub.plane.Store(), Address: hub.address, Alone: hub.peers == nil,
		Follow: func(leader string) {
			if leader != "" {
				settle(nil)
			}
			if leader == hub.address {
				leader = "" // It is the process that had this address before.
			}
			r.leader.follow(leader, hub.peers)
		},
		Lead: func(ctx context.Context, won *election.Term) {
			if err := r.lead(ctx, hub, won, func() { settle(nil) }); err != nil && ctx.Err() == nil {
				klog.FromContext(ctx).Error(err, "Cannot lead")
				if hub.peers == nil {
					settle(err)
				}
			}
		},
	}
	hub.tasks.Go(func() {
		defer r.leader.set(nil)
		candidate.Run(ctx)
	})
	select {
	case err := <-settled:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// showLease tells people and their tools who leads. Nothing reads it back: the lease that
// counts is etcd's own, which is renewed without a write and can fence others.
func (t *term) showLease(ctx context.Context) error {
	client, err := coordinationclient.NewForConfig(t.hub.config)
	if err != nil {
		return err
	}
	lease := coordinationv1.Lease(leaseName, metav1.NamespaceSystem).WithSpec(coordinationv1.LeaseSpec().
		WithHolderIdentity(t.hub.address).WithAcquireTime(metav1.NowMicro()).
		WithLeaseTransitions(int32(t.number - 1))) //nolint:gosec // Terms are counted one by one.
	return wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		_, err := client.Leases(metav1.NamespaceSystem).Apply(ctx, lease, metav1.ApplyOptions{FieldManager: atoll.FieldManager, Force: true})
		return err == nil, nil
	})
}
