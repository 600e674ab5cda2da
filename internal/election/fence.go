package election

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
)

// writeTimeout outlasts the time that etcd gives itself for a write.
const writeTimeout = 10 * time.Second

// fence makes each write conditional on the revision of the leader's key, which goes with the lease.
//
// A write that fails may yet arrive, after a newer one of the same term. So the next write first
// touches the key, which voids all that are still on their way.
type fence struct {
	clientv3.KV
	term *Term
	// holder is the key's value, which no other term has.
	holder string

	mu sync.Mutex
	// revision is the key's, and doubted the highest under which a write has failed.
	revision, doubted int64
}

func (f *fence) Put(ctx context.Context, key, value string, options ...clientv3.OpOption) (*clientv3.PutResponse, error) {
	answer, err := f.Do(ctx, clientv3.OpPut(key, value, options...))
	return answer.Put(), err
}

func (f *fence) Delete(ctx context.Context, key string, options ...clientv3.OpOption) (*clientv3.DeleteResponse, error) {
	answer, err := f.Do(ctx, clientv3.OpDelete(key, options...))
	return answer.Del(), err
}

func (f *fence) Txn(ctx context.Context) clientv3.Txn {
	return &txn{do: func(op clientv3.Op) (clientv3.OpResponse, error) { return f.Do(ctx, op) }}
}

func (f *fence) Do(ctx context.Context, op clientv3.Op) (clientv3.OpResponse, error) {
	if op.IsGet() {
		return f.KV.Do(ctx, op)
	}
	answer, err := f.commit(ctx, op)
	if err != nil {
		return clientv3.OpResponse{}, err
	}
	switch inner := answer.Responses[0]; {
	case op.IsPut():
		return (*clientv3.PutResponse)(inner.GetResponsePut()).OpResponse(), nil
	case op.IsDelete():
		return (*clientv3.DeleteResponse)(inner.GetResponseDeleteRange()).OpResponse(), nil
	default:
		inner.GetResponseTxn().Header = answer.Header
		return (*clientv3.TxnResponse)(inner.GetResponseTxn()).OpResponse(), nil
	}
}

func (f *fence) commit(ctx context.Context, op clientv3.Op) (*clientv3.TxnResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	for {
		revision, inDoubt := f.state()
		step := op
		if inDoubt {
			step = clientv3.OpPut(leaderKey, "", clientv3.WithIgnoreValue(), clientv3.WithIgnoreLease())
		}
		answer, err := f.KV.Txn(ctx).
			If(clientv3.Compare(clientv3.ModRevision(leaderKey), "=", revision)).
			Then(step).Else(clientv3.OpGet(leaderKey)).Commit()
		switch {
		case errors.Is(err, rpctypes.ErrRequestTooLarge), errors.Is(err, rpctypes.ErrNoSpace):
			return nil, err
		case err != nil:
			f.raise(&f.doubted, revision)
			return nil, err
		case answer.Succeeded && !inDoubt:
			return answer, nil
		case answer.Succeeded:
			f.raise(&f.revision, answer.Header.Revision)
			continue
		}
		kvs := answer.Responses[0].GetResponseRange().Kvs
		if len(kvs) == 0 || string(kvs[0].Value) != f.holder {
			f.term.end(errDeposed)
			return nil, errDeposed
		}
		f.raise(&f.revision, kvs[0].ModRevision) // Another write of this term has touched it.
	}
}

func (f *fence) state() (revision int64, inDoubt bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.revision, f.doubted >= f.revision
}

func (f *fence) raise(field *int64, to int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	*field = max(*field, to)
}

// txn collects a transaction, to be nested in the fence's own.
type txn struct {
	do              func(clientv3.Op) (clientv3.OpResponse, error)
	when            []clientv3.Cmp
	then, otherwise []clientv3.Op
}

func (t *txn) If(when ...clientv3.Cmp) clientv3.Txn { t.when = when; return t }
func (t *txn) Then(ops ...clientv3.Op) clientv3.Txn { t.then = ops; return t }
func (t *txn) Else(ops ...clientv3.Op) clientv3.Txn { t.otherwise = ops; return t }

func (t *txn) Commit() (*clientv3.TxnResponse, error) {
	answer, err := t.do(clientv3.OpTxn(t.when, t.then, t.otherwise))
	return answer.Txn(), err
}
