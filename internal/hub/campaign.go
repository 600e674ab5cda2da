package hub

import (
	"context"

	"k8s.io/klog/v2"

	"atoll.dev/atoll/internal/election"
)

// campaign has the replica lead whenever it is elected. It returns once the
// replica first leads or knows who does, and fails if its first term cannot begin.
func (r *replica) campaign(ctx context.Context, hub *runningHub) error {
	settled := make(chan error, 1)
	settle := func(err error) {
		select {
		case settled <- err:
		default:
		}
	}
	candidate := &election.Candidate{
		Store: hub.plane.Store(), Address: hub.plane.URL(), Alone: true,
		Follow: func(leader string) {
			if leader != "" {
				settle(nil)
			}
		},
		Lead: func(ctx context.Context, won *election.Term) {
			if err := r.lead(ctx, hub, won, func() { settle(nil) }); err != nil && ctx.Err() == nil {
				klog.FromContext(ctx).Error(err, "Cannot lead")
				settle(err)
			}
		},
	}
	hub.tasks.Go(func() { candidate.Run(ctx) })
	select {
	case err := <-settled:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
