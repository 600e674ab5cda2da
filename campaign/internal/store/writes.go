package store

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/klauspost/compress/s2"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"atoll.dev/atoll/campaign/internal/history"
	"atoll.dev/atoll/internal/binding"
)

// RecordPrefix starts the key of each of the engine's records.
const RecordPrefix = "/atoll/bindings/"

// upkeep are the prefixes of the keys that are written even at rest.
var upkeep = []string{"/registry/leases/", "/registry/masterleases/", "/atoll/replicas/", leaderKey, "compact_rev_key"}

// A change puts a value, or with none deletes its key.
type change struct {
	key   string
	value []byte
}

func (s *Store) intercept(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	asked := changes(request, nil)
	if len(asked) == 0 {
		return handle(ctx, request)
	}
	var answer any
	var err error
	forward := func() {
		// It outlives its sender, so that what became of it is known.
		if answer, err = handle(context.WithoutCancel(ctx), request); err == nil {
			for _, c := range changes(request, answer) {
				s.recorder.Stored(c.key, listings(c))
			}
		}
	}
	if !s.Traps.Pass(asked[0].key, forward) {
		return nil, status.Error(codes.Unavailable, "the answer was lost")
	}
	return answer, err
}

// changes returns what a request did, or, without an answer, what it does if its conditions hold.
func changes(request, answer any) (all []change) {
	switch r := request.(type) {
	case *pb.PutRequest:
		all = append(all, change{string(r.GetKey()), r.GetValue()})
	case *pb.DeleteRangeRequest:
		if done, _ := answer.(*pb.DeleteRangeResponse); done == nil || done.Deleted > 0 {
			all = append(all, change{key: string(r.GetKey())})
		}
	case *pb.TxnRequest:
		done, _ := answer.(*pb.TxnResponse)
		all = changesOfTxn(r, done)
	}
	return slices.DeleteFunc(all, func(c change) bool {
		return c.key == "" || slices.ContainsFunc(upkeep, func(prefix string) bool { return strings.HasPrefix(c.key, prefix) })
	})
}

func changesOfTxn(txn *pb.TxnRequest, done *pb.TxnResponse) (all []change) {
	ops := txn.GetSuccess()
	if done != nil && !done.Succeeded {
		ops = txn.GetFailure()
	}
	for i, op := range ops {
		var answer *pb.ResponseOp
		if done != nil {
			answer = done.Responses[i]
		}
		all = slices.Concat(all, changes(op.GetRequestPut(), nil),
			changes(op.GetRequestDeleteRange(), answer.GetResponseDeleteRange()), changes(op.GetRequestTxn(), answer.GetResponseTxn()))
	}
	return all
}

// listings reads a record's ledger. One that cannot be read lists nothing, and so allows no deletion.
func listings(c change) (all []history.Listing) {
	if !strings.HasPrefix(c.key, RecordPrefix) {
		return nil
	}
	var record binding.Record
	if data, err := s2.Decode(nil, c.value); err != nil || json.Unmarshal(data, &record) != nil {
		return nil
	}
	for ref, entry := range record.Copies() {
		at := history.PlaceOf(entry.Cluster, ref.Plural, ref.Namespace, ref.Name)
		all = append(all, history.Listing{Place: at, Dropped: !record.Wants(entry.Cluster), UID: string(entry.UID)})
	}
	return all
}
