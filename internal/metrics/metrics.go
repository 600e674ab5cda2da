// Package metrics is the hub's own part of /metrics. Gauges are worked out when they are scraped,
// so they cost nothing in between, and a member that has gone leaves no series behind.
package metrics

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/version"
	"atoll.dev/atoll/internal/vitals"
)

// storeTimeout keeps an etcd that is down from failing the whole scrape.
const storeTimeout = 2 * time.Second

// Collector is a prometheus.Collector for one replica.
type Collector struct {
	look       func() vitals.Replica
	lag        prometheus.Histogram
	deliveries atomic.Pointer[Deliveries]
}

// New returns a Collector that calls look once for each scrape.
func New(look func() vitals.Replica) *Collector {
	c := &Collector{look: look, lag: newLag()}
	c.Restart()
	return c
}

// Restart returns new Deliveries in place of the last, for the start or the end of a term.
func (c *Collector) Restart() *Deliveries {
	d := &Deliveries{now: time.Now, lag: c.lag.Observe, sources: map[object.Key]source{}, members: map[string]*counts{}}
	c.deliveries.Store(d)
	return d
}

// Deliveries returns the present ones.
func (c *Collector) Deliveries() *Deliveries { return c.deliveries.Load() }

// Describe names nothing, since what a replica has depends on whether it leads.
func (*Collector) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (c *Collector) Collect(metrics chan<- prometheus.Metric) {
	out, r := sink(metrics), c.look()
	out.gauge(buildInfo, 1, version.Get())
	out.flag(leader, r.Engine != nil)
	out.flag(paused, r.Paused)
	for name, validity := range r.Certificates {
		out.gauge(certificateExpiry, float64(validity.Expires.Unix()), name)
		out.gauge(certificateLife, validity.Lifetime.Seconds(), name)
	}
	out.store(r)
	if c.lag.Collect(metrics); r.Engine != nil {
		outcomes := r.Engine.Outcomes()
		out.engine(r.Engine, outcomes)
		out.members(r.Members, outcomes, c.Deliveries())
	}
}

type sink chan<- prometheus.Metric

func (out sink) gauge(desc *prometheus.Desc, value float64, labels ...string) {
	out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}

func (out sink) counter(desc *prometheus.Desc, value uint64, labels ...string) {
	out <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, float64(value), labels...)
}

func (out sink) flag(desc *prometheus.Desc, set bool, labels ...string) {
	var value float64
	if set {
		value = 1
	}
	out.gauge(desc, value, labels...)
}

func (out sink) store(r vitals.Replica) {
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	usage, err := r.Store(ctx)
	if err != nil {
		return
	}
	out.gauge(storeSize, float64(usage.Size))
	out.gauge(storeUsed, float64(usage.Used))
	out.flag(storeFull, usage.Full)
	if usage.Quota > 0 {
		out.gauge(storeQuota, float64(usage.Quota))
	}
	if usage.Free != nil {
		out.gauge(storeFree, float64(*usage.Free))
	}
}

func (out sink) engine(e *engine.Engine, outcomes []*engine.Outcome) {
	waiting, failing := e.Backlog()
	out.gauge(queueDepth, float64(waiting))
	out.gauge(failingObjects, float64(failing))

	held, removals := e.Holds(), 0
	for _, hold := range held {
		for _, objects := range hold.Causes {
			removals += objects
		}
	}
	out.gauge(holds, float64(len(held)))
	out.gauge(heldRemovals, float64(removals))

	phases := map[v1alpha1.RolloutPhase]int{v1alpha1.RolloutHalted: 0, v1alpha1.RolloutUndone: 0, v1alpha1.RolloutAwaitingApproval: 0, v1alpha1.RolloutPaused: 0}
	for _, outcome := range outcomes {
		if r := outcome.Rollout; r != nil && r.Phase.NeedsPerson() {
			phases[r.Phase]++
		}
	}
	for phase, count := range phases {
		out.gauge(rollouts, float64(count), string(phase))
	}
}

func (out sink) members(members []*member.State, outcomes []*engine.Outcome, deliveries *Deliveries) {
	copies := map[string][vitals.States]int{}
	for _, outcome := range outcomes {
		for i := range outcome.Copies {
			c := &outcome.Copies[i]
			states := copies[c.Cluster]
			states[vitals.StateOf(c)]++
			copies[c.Cluster] = states
		}
	}
	counted, oldest := deliveries.read()
	for _, state := range members {
		name := state.Cluster.Name
		if state.Probed {
			out.flag(memberReady, state.Conn != nil, name)
		}
		for s := range vitals.States {
			out.gauge(memberCopies, float64(copies[name][s]), name, s.String())
		}
		out.counter(memberErrors, counted[name].errors, name)
		out.counter(memberRepairs, counted[name].repairs, name)
		out <- prometheus.MustNewConstSummary(memberLag, counted[name].delivered, counted[name].lag.Seconds(), nil, name)
		out.gauge(memberOldest, oldest[name].Seconds(), name)
		if expires := vitals.Token(state).Expires; !expires.IsZero() {
			out.gauge(memberToken, float64(expires.Unix()), name)
		}
	}
}
