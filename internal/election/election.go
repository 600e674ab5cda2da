// Package election chooses the one replica of a hub that leads.
//
// The leader holds a key in etcd under a lease, and takes its term to be over well before that lease can
// expire. A lease alone does not stop a process that was frozen, so a Term also fences: etcd refuses its
// writes once the key has gone, and Guard refuses its requests once its time is up.
package election

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/klog/v2"

	"atoll.dev/atoll/internal/moment"
)

const (
	// leaderKey holds the leader's term and address, and termKey the number of the latest term.
	leaderKey = "/atoll/leader"
	termKey   = "/atoll/term"

	// leaseLife is how long a leader that has died keeps the others waiting.
	leaseLife = 10 * time.Second
	// trusted is how long a term lasts from the sending of its last renewal. What remains of
	// the lease allows for clocks that run at different speeds, and for writes on their way.
	trusted = 7 * time.Second
	// pace is the time between renewals, and between tries of whatever has failed.
	pace = time.Second
	// patience bounds a call, since one to an etcd member that has died may never be answered.
	patience = 2 * time.Second
)

// Candidate is one replica. All its fields but Alone are required.
type Candidate struct {
	Store *clientv3.Client
	// Address is where the other replicas reach this one.
	Address string
	// Alone says that no other process can use the store. Such a candidate needs no lease,
	// and whoever opens the store next takes over at once.
	Alone bool
	// Lead returns once all that it does has stopped, which it must when ctx ends.
	Lead func(ctx context.Context, term *Term)
	// Follow hears the address of another leader, and "" when that has gone. It may hear the same again.
	Follow func(leader string)
}

// Run stands for election until ctx ends, and leads whenever it wins. It outwaits all trouble with the store.
func (c *Candidate) Run(ctx context.Context) {
	for failures := 0; ctx.Err() == nil; {
		err := c.round(ctx)
		if err == nil {
			failures = 0
			continue
		}
		if failures++; failures == 3 && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "Cannot take part in electing a leader, and will keep trying")
		}
		moment.Sleep(ctx, pace)
	}
}

// round waits a while for a sitting leader to go, or else tries to be the next and serves that term.
func (c *Candidate) round(ctx context.Context) error {
	s, err := c.read(ctx)
	if err != nil {
		return err
	}
	if s.leader != "" {
		c.Follow(s.leader)
		c.awaitChange(ctx, s.revision)
		return nil
	}
	c.Follow("")
	term, err := c.claim(ctx, s)
	if term != nil {
		c.serve(ctx, term)
	}
	return err
}

// seat is what the store says of the election.
type seat struct {
	leader string
	// term was stored at termRevision, and all was read at revision.
	term, termRevision, revision int64
}

// read takes a key that has no lease for vacant. A lone candidate has left it, or it comes from a backup.
func (c *Candidate) read(ctx context.Context) (s seat, err error) {
	ctx, cancel := c.bound(ctx)
	defer cancel()
	answer, err := c.Store.Txn(ctx).Then(clientv3.OpGet(leaderKey), clientv3.OpGet(termKey)).Commit()
	if err != nil {
		return s, fmt.Errorf("read who leads: %w", err)
	}
	s.revision = answer.Header.Revision
	if kvs := answer.Responses[0].GetResponseRange().Kvs; len(kvs) > 0 && kvs[0].Lease != 0 && !c.Alone {
		_, s.leader, _ = strings.Cut(string(kvs[0].Value), " ")
	}
	if kvs := answer.Responses[1].GetResponseRange().Kvs; len(kvs) > 0 {
		s.termRevision = kvs[0].ModRevision
		s.term, err = strconv.ParseInt(string(kvs[0].Value), 10, 64)
	}
	return s, err
}

func (c *Candidate) awaitChange(ctx context.Context, since int64) {
	ctx, cancel := c.bound(ctx)
	defer cancel()
	if news := <-c.Store.Watch(ctx, leaderKey, clientv3.WithRev(since+1)); len(news.Events) == 0 {
		<-ctx.Done()
	}
}

// claim returns nil if another candidate was quicker.
func (c *Candidate) claim(ctx context.Context, vacant seat) (*Term, error) {
	ctx, cancel := c.bound(ctx)
	defer cancel()
	t := &Term{Number: vacant.term + 1}
	if !c.Alone {
		t.renewed(time.Now())
		lease, err := c.Store.Grant(ctx, int64(leaseLife.Seconds()))
		if err != nil {
			return nil, fmt.Errorf("take out a lease: %w", err)
		}
		t.lease = lease.ID
	}
	holder := fmt.Sprintf("%d %s", t.Number, c.Address)
	answer, err := c.Store.Txn(ctx).
		If(clientv3.Compare(clientv3.ModRevision(termKey), "=", vacant.termRevision)).
		Then(clientv3.OpPut(leaderKey, holder, clientv3.WithLease(t.lease)), clientv3.OpPut(termKey, strconv.FormatInt(t.Number, 10))).
		Commit()
	if err != nil || !answer.Succeeded {
		c.resign(ctx, t) // A write that seems to have failed may have gone through.
		return nil, err
	}
	t.Revision = answer.Header.Revision
	t.KV = &fence{KV: c.Store, term: t, holder: holder, revision: t.Revision}
	return t, nil
}

// bound spares a lone candidate the limit on a call: its store may be slow, but has no other member to turn to.
func (c *Candidate) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	if c.Alone {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, patience)
}
