package election

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/klog/v2"

	"atoll.dev/atoll/internal/moment"
)

// Why a term ends against its leader's will.
var (
	errLapsed  = errors.New("this replica could not renew its lease in time, and no longer leads")
	errDeposed = errors.New("this replica has lost its lease, and no longer leads")
)

// Term is one replica's unbroken time as the leader.
type Term struct {
	// Number is higher than that of every earlier term on the store.
	Number int64
	// Revision is the store's at the start of the term. Earlier leaders have acted on nothing later.
	Revision int64
	// KV writes only while no other term has begun. It reads as the store does.
	KV clientv3.KV

	lease clientv3.LeaseID
	// deadline is nil if there is no lease.
	deadline atomic.Pointer[time.Time]
	end      context.CancelCauseFunc
}

// inTerm is the key under which a context holds its Term.
type inTerm struct{}

func (t *Term) begin(ctx context.Context) context.Context {
	ctx, t.end = context.WithCancelCause(context.WithValue(ctx, inTerm{}, t))
	return ctx
}

// serve gives the lease up only once the leader has stopped, so that no two ever work at once.
func (c *Candidate) serve(ctx context.Context, t *Term) {
	live := t.begin(ctx)
	var renewing sync.WaitGroup
	if !c.Alone {
		klog.FromContext(ctx).Info("This replica leads", "term", t.Number)
		renewing.Go(func() { c.renew(live, t) })
	}
	c.Lead(live, t)
	t.end(nil)
	renewing.Wait()
	c.resign(ctx, t)
	if ctx.Err() == nil {
		klog.FromContext(ctx).Info("This replica has stepped down", "term", t.Number, "why", context.Cause(live))
		// Should the trouble be this replica's own, another had better be next.
		moment.Sleep(ctx, pace)
	}
}

func (c *Candidate) renew(ctx context.Context, t *Term) {
	alarm := time.AfterFunc(time.Until(*t.deadline.Load()), func() { t.end(errLapsed) })
	defer alarm.Stop()
	for ctx.Err() == nil {
		sent := time.Now()
		call, cancel := context.WithTimeout(ctx, patience)
		_, err := c.Store.KeepAliveOnce(call, t.lease)
		cancel()
		switch {
		case errors.Is(err, rpctypes.ErrLeaseNotFound):
			t.end(errDeposed)
		case err == nil && !t.lapsed():
			alarm.Reset(time.Until(t.renewed(sent)))
		}
		moment.Sleep(ctx, time.Until(sent.Add(pace)))
	}
}

// resign lets the next leader begin at once. If it fails, the lease expires.
func (c *Candidate) resign(ctx context.Context, t *Term) {
	if t.lease != clientv3.NoLease {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer cancel()
		_, _ = c.Store.Revoke(ctx, t.lease)
	}
}

func (t *Term) renewed(sent time.Time) (deadline time.Time) {
	deadline = sent.Add(trusted)
	t.deadline.Store(&deadline)
	return deadline
}

// lapsed ends the term if its time is up. It asks the wall clock too, since the other stands still while a machine sleeps.
func (t *Term) lapsed() bool {
	deadline, now := t.deadline.Load(), time.Now()
	if deadline == nil || now.Before(*deadline) && now.Round(0).Before(*deadline) {
		return false
	}
	t.end(errLapsed)
	return true
}

// Guard refuses a request that is made in the context of a term whose time is up. In a process that
// thaws, the timer that ends the term may run after the workers do, so the context alone cannot tell.
//
// Whatever a request that passes has read before, it read before the next leader's first write.
// So a precondition on what it read fails if that leader has written the object since.
func Guard(next http.RoundTripper) http.RoundTripper { return guard{next} }

type guard struct{ next http.RoundTripper }

func (g guard) RoundTrip(r *http.Request) (*http.Response, error) {
	if t, ok := r.Context().Value(inTerm{}).(*Term); ok && t.lapsed() {
		if r.Body != nil {
			_ = r.Body.Close()
		}
		return nil, errLapsed
	}
	return g.next.RoundTrip(r)
}

// WrappedRoundTripper lets client-go reach the transport, to close its idle connections.
func (g guard) WrappedRoundTripper() http.RoundTripper { return g.next }
