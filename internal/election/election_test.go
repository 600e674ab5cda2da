package election

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3client"
)

func newStore(t *testing.T) *clientv3.Client {
	config := embed.NewConfig()
	config.Dir, config.LogLevel, config.UnsafeNoFsync = t.TempDir(), "fatal", true
	config.ListenPeerUrls, config.ListenClientUrls = nil, nil
	config.TickMs, config.ElectionMs = 20, 100
	etcd, err := embed.StartEtcd(config)
	check(t, err)
	t.Cleanup(etcd.Close)
	<-etcd.Server.ReadyNotify()
	return v3client.New(etcd.Server)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// win claims a vacant seat and then neither renews nor resigns, as a frozen process would.
func win(t *testing.T, c *Candidate) (context.Context, *Term) {
	t.Helper()
	s, err := c.read(t.Context())
	check(t, err)
	if s.leader != "" {
		t.Fatalf("%s leads", s.leader)
	}
	term, err := c.claim(t.Context(), s)
	check(t, err)
	return term.begin(t.Context()), term
}

func value(t *testing.T, store clientv3.KV, key string) string {
	t.Helper()
	answer, err := store.Get(t.Context(), key)
	check(t, err)
	if len(answer.Kvs) == 0 {
		return ""
	}
	return string(answer.Kvs[0].Value)
}

func TestDeposedLeaderWritesNothing(t *testing.T) {
	store := newStore(t)
	ctx, old := win(t, &Candidate{Store: store, Address: "a"})
	_, err := store.Revoke(t.Context(), old.lease)
	check(t, err)
	_, next := win(t, &Candidate{Store: store, Address: "a"})
	_, err = next.KV.Txn(t.Context()).Then(clientv3.OpPut("record", "new")).Commit()
	check(t, err)

	_, put := old.KV.Put(t.Context(), "record", "old")
	_, deleted := old.KV.Delete(t.Context(), "record")
	_, both := old.KV.Txn(t.Context()).Then(clientv3.OpDelete("record")).Commit()
	for _, err := range []error{put, deleted, both, context.Cause(ctx)} {
		if !errors.Is(err, errDeposed) {
			t.Errorf("got %v, want %v", err, errDeposed)
		}
	}
	if got := value(t, store, "record"); got != "new" || next.Number != old.Number+1 {
		t.Errorf("the record is %q, and term %d follows %d", got, next.Number, old.Number)
	}
}

func TestOneOfTwoClaimsWins(t *testing.T) {
	store := newStore(t)
	a, b := &Candidate{Store: store, Address: "a"}, &Candidate{Store: store, Address: "b"}
	vacant, err := b.read(t.Context())
	check(t, err)
	win(t, a)
	if term, err := b.claim(t.Context(), vacant); term != nil || err != nil || value(t, store, leaderKey) != "1 a" {
		t.Errorf("the second claim gave %v, %v", term, err)
	}
}

func TestLoneLeaderIsSucceededAtOnce(t *testing.T) {
	store := newStore(t)
	_, first := win(t, &Candidate{Store: store, Address: "a", Alone: true})
	win(t, &Candidate{Store: store, Address: "a", Alone: true})
	if _, err := first.KV.Put(t.Context(), "record", "old"); !errors.Is(err, errDeposed) {
		t.Errorf("got %v, want %v", err, errDeposed)
	}
	win(t, &Candidate{Store: store, Address: "b"})
}

// detour keeps back the first transaction, and says that it failed.
type detour struct {
	clientv3.KV
	late *clientv3.Op
}

func (d *detour) Txn(ctx context.Context) clientv3.Txn {
	return &txn{do: func(op clientv3.Op) (clientv3.OpResponse, error) {
		if d.late == nil {
			d.late = &op
			return clientv3.OpResponse{}, context.DeadlineExceeded
		}
		return d.Do(ctx, op)
	}}
}

func TestWriteThatSeemedToFailCannotArriveLate(t *testing.T) {
	store := newStore(t)
	_, term := win(t, &Candidate{Store: store, Address: "a"})
	slow := &detour{KV: store}
	term.KV.(*fence).KV = slow
	if _, err := term.KV.Put(t.Context(), "record", "old"); err == nil {
		t.Fatal("the first write has not failed")
	}
	_, err := term.KV.Put(t.Context(), "record", "new")
	check(t, err)
	_, err = store.Do(t.Context(), *slow.late)
	check(t, err)
	if got := value(t, store, "record"); got != "new" {
		t.Errorf("the record is %q", got)
	}
}

func TestGuardDoesNotWaitForTheTimer(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	term := &Term{}
	ctx := term.begin(t.Context())
	send := func() error {
		request, err := http.NewRequestWithContext(ctx, http.MethodDelete, server.URL, http.NoBody)
		check(t, err)
		answer, err := Guard(http.DefaultTransport).RoundTrip(request)
		if err == nil {
			err = answer.Body.Close()
		}
		return err
	}
	term.renewed(time.Now().Add(time.Hour))
	check(t, send())
	term.renewed(time.Now().Add(-trusted))
	if err := send(); !errors.Is(err, errLapsed) || ctx.Err() == nil {
		t.Errorf("past its time a request gave %v, and the term's context %v", err, ctx.Err())
	}
}
