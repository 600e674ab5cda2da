package member

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/internal/capacity"
)

// member follows one Cluster from its creation until it is gone. Its fields belong to one goroutine.
type member struct {
	*inbox
	fleet *Fleet
	name  string
	uid   types.UID
	tasks sync.WaitGroup

	// agent is nil unless the member pulls.
	agent *agent

	secret, impersonator credential
	// prober calls the endpoint that the Cluster and its Secret now describe, if they describe one.
	prober *prober
	// source is the prober that verdict came from. Once replaced it is no longer heard, but runs
	// until its successor has a verdict, so that changing a token does not interrupt a Ready member.
	source *prober
	// verdict is zero until the member is first probed.
	verdict report
	apis    *APIs
	outage  outage
	state   *State

	capacity *capacity.Cluster
	// survey feeds capacity through surveyed, which is the verdict's Conn while the Fleet leads. Otherwise both are nil.
	survey   *survey
	surveyed *Conn
	// renewed is when the hub last tried to renew the token.
	renewed time.Time
	// recorded is the resource version that the Cluster had once the last verdict was in it.
	recorded string
}

func newMember(ctx context.Context, f *Fleet, c *cluster.Cluster, in *inbox) *member {
	m := &member{inbox: in, fleet: f, name: c.Name, uid: c.UID, apis: newAPIs(c.Status.APIEnablements)}
	room := &throttle{done: ctx.Done(), do: func() { f.options.CapacityChanged(m.name) }}
	m.capacity = capacity.New(room.raise)
	if c.Spec.SyncMode == cluster.Pull {
		m.agent = &agent{name: c.Name, open: f.options.DialAgent}
	}
	return m
}

func (m *member) run(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	defer m.fleet.seats.leave(m.name)
	defer m.tasks.Wait()
	defer func() { m.survey.stop() }()
	defer cancel()

	for {
		c := m.fleet.stored(m.name)
		if c == nil || c.UID != m.uid {
			m.fleet.options.Changed(m.name, nil)
			return
		}
		pause := renewalRetry
		if err := m.sync(ctx, c); err != nil && ctx.Err() == nil {
			pause = 2 * time.Second
			if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
				klog.FromContext(ctx).Error(err, "Cannot record a member's state")
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-m.wake:
		case <-time.After(pause):
		}
	}
}

func (m *member) sync(ctx context.Context, c *cluster.Cluster) error {
	previous, leading := m.source, m.fleet.leading.Load()
	unread := errors.Join(m.fleet.refresh(ctx, &m.secret, c.Spec.SecretRef), m.fleet.refresh(ctx, &m.impersonator, c.Spec.ImpersonatorSecretRef))
	current := m.secret.read && m.observe(ctx, c)
	m.resurvey(ctx, leading != nil)
	m.announce(c)
	if previous != m.source {
		previous.stop()
	}
	if !current || leading == nil {
		return unread
	}
	term := klog.NewContext(leading.term, klog.FromContext(ctx))
	m.renewIfDue(term)
	if err := m.record(term, c); term.Err() == nil {
		return cmp.Or(unread, err)
	}
	return unread
}

// observe updates the verdict, and reports whether it is about the endpoint that c now describes.
func (m *member) observe(ctx context.Context, c *cluster.Cluster) bool {
	e, err := m.endpoint(c)
	if err != nil {
		m.replaceProber(nil)
		m.hear(ctx, report{reason: cluster.ReasonStatusCollectionFailed, why: err.Error()})
		return true
	}
	if m.prober == nil || m.prober.endpoint != e {
		m.replaceProber(m.startProber(ctx, c, e))
	}
	r := m.prober.latest.Load()
	if r != nil {
		m.hear(ctx, *r)
	}
	return r != nil
}

func (m *member) endpoint(c *cluster.Cluster) (endpoint, error) {
	if m.agent != nil {
		return m.agent.endpoint(), nil
	}
	return newEndpoint(&c.Spec, m.secret.secret)
}

func (m *member) startProber(ctx context.Context, c *cluster.Cluster, e endpoint) *prober {
	ctx, cancel := context.WithCancel(ctx)
	p := &prober{
		endpoint: e,
		inbox:    m.inbox,
		cancel:   cancel,
		admit:    func(id string) error { return m.fleet.admit(m.name, e, id) },
		catalog:  catalog{apis: m.apis, shared: m.fleet.discoveries},
		// There is no cause for patience with an agent that has never been there.
		health: health{down: m.agent != nil && !HasBeenReady(c)},
	}
	m.tasks.Go(func() { p.run(ctx) })
	return p
}

func (m *member) replaceProber(p *prober) {
	if m.prober != m.source {
		m.prober.stop()
	}
	m.prober = p
}

func (m *member) hear(ctx context.Context, r report) {
	switch {
	case r.why == m.verdict.why:
	case r.conn == nil:
		klog.FromContext(ctx).Info("Member is not ready", "why", r.why)
	case m.state.Probed:
		klog.FromContext(ctx).Info("Member is ready")
	}
	m.verdict, m.source = r, m.prober
	if r.apis != nil && !r.apis.equal(m.apis) {
		m.apis = r.apis
	}
}

func (m *member) resurvey(ctx context.Context, leading bool) {
	conn := m.verdict.conn
	if !leading {
		conn = nil
	}
	if conn == m.surveyed {
		return
	}
	m.survey.stop()
	m.survey, m.surveyed = nil, conn
	if conn != nil {
		m.survey = startSurvey(ctx, conn, m.capacity, m.wake)
	}
}

// announce tells the Fleet's owner of the member's State, if that is news.
func (m *member) announce(c *cluster.Cluster) {
	s := &State{Cluster: c, Taints: c.Spec.Taints, Probed: m.verdict.reason != "", Conn: m.verdict.conn, APIs: m.apis, Capacity: m.capacity}
	s.ImpersonatorToken = tokenIn(m.impersonator.secret)
	s.NotReadySince = m.outage.update(c, s.Probed, s.Conn != nil)
	if s.Probed {
		s.Taints = WithTaint(c.Spec.Taints, cluster.TaintNotReady, s.Conn == nil)
	}
	if s.Conn == nil {
		s.Why = m.verdict.why
	}
	if m.state == nil || !m.state.equal(s) {
		m.state = s
		m.fleet.options.Changed(m.name, s)
	}
}
