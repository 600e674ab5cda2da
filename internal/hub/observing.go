package hub

import (
	"context"
	"errors"
	"sync/atomic"

	"k8s.io/component-base/metrics/legacyregistry"

	"atoll.dev/atoll/internal/doctor"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/metrics"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/vitals"
)

// newObserving adds the hub's own metrics to the API server's, and serves its checkup.
func newObserving() feature {
	var running atomic.Pointer[runningHub]
	collector := metrics.New(func() vitals.Replica { return running.Load().vitals() })
	return feature{
		computed: doctor.Resources(func() (vitals.Replica, error) {
			if hub := running.Load(); hub != nil {
				if replica := hub.vitals(); replica.Engine != nil {
					return replica, nil
				}
			}
			return vitals.Replica{}, errNoLeader
		}),
		setMember: func(name string, state *member.State) {
			if state == nil {
				collector.Deliveries().Forget(name)
			}
		},
		start: func(_ context.Context, hub *runningHub) error {
			running.Store(hub)
			return legacyregistry.Registerer().Register(collector)
		},
		tune: func(_ *term, o *engine.Options) {
			publish, deliveries := o.Publish, collector.Restart()
			o.Publish = func(source object.Key, outcome *engine.Outcome) {
				publish(source, outcome)
				deliveries.Publish(source, outcome)
			}
		},
		lead: func(ctx context.Context, term *term) error {
			term.tasks.Go(func() {
				<-ctx.Done()
				collector.Restart() // A replica that stands by keeps no outcomes.
			})
			return nil
		},
	}
}

func (h *runningHub) vitals() vitals.Replica {
	r := vitals.Replica{Paused: h.pause.On(), Members: h.members.All(), Certificates: h.plane.Certificates(), Store: h.plane.StoreUsage}
	if t := h.leading.Load(); t != nil {
		r.Engine = t.engine
	}
	return r
}

// ready is part of /readyz. It asks only what admission and the fleet view need, which is the
// same on every replica: a pause, standing by or a member that is down does not fail it.
func (r *replica) ready() error {
	if r.client.Load() == nil {
		return errors.New("the Clusters, policies and templates are still being read")
	}
	return nil
}
