// Package shift makes an etcd cluster seem to be at a higher revision than it is.
//
// A restored store must go on from above every revision that clients have seen, or their watches would miss
// changes and their stale writes succeed. etcd has no call to raise its revision, so
// a hub that was restored into an outside one adds a stored offset to all that it reads.
package shift

import (
	"context"
	"strings"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Offset is added to each revision that comes from etcd, and taken from each that goes there.
type Offset int64

// Apply shifts the keys and watches of a client that has not been used for either yet.
func (o Offset) Apply(client *clientv3.Client) {
	client.KV = clientv3.NewKVFromKVClient(kv{clientv3.RetryKVClient(client), o}, client)
	client.Watcher = clientv3.NewWatchFromWatchClient(watcher{pb.NewWatchClient(client.ActiveConnection()), o}, client)
}

func (o Offset) up(revision int64) int64 { return revision + int64(o) }

// down turns a revision from before the restore into the first, which is compacted and which no key has.
func (o Offset) down(revision int64) int64 { return max(revision-int64(o), 1) }

// rewrite changes every revision in a message. Zero means none, or the latest, and stays.
func rewrite(message protoreflect.Message, change func(int64) int64) {
	message.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.Kind() == protoreflect.MessageKind && field.IsList():
			for i := range value.List().Len() {
				rewrite(value.List().Get(i).Message(), change)
			}
		case field.Kind() == protoreflect.MessageKind:
			rewrite(value.Message(), change)
		case field.Kind() == protoreflect.Int64Kind && strings.HasSuffix(string(field.Name()), "revision") && value.Int() > 0:
			message.Set(field, protoreflect.ValueOfInt64(change(value.Int())))
		}
		return true
	})
}

// outbound returns a copy, since a caller may use its request again.
func outbound[Request proto.Message](o Offset, request Request) Request {
	request = proto.CloneOf(request)
	rewrite(request.ProtoReflect(), o.down)
	return request
}

func inbound[Response proto.Message](o Offset, receive func() (Response, error)) (Response, error) {
	response, err := receive()
	if err == nil {
		rewrite(response.ProtoReflect(), o.up)
	}
	return response, err
}

func call[Request, Response proto.Message](ctx context.Context, o Offset, method func(context.Context, Request, ...grpc.CallOption) (Response, error),
	request Request, options []grpc.CallOption,
) (Response, error) {
	return inbound(o, func() (Response, error) { return method(ctx, outbound(o, request), options...) })
}

// kv does not embed its client, so that a method that etcd adds cannot go unshifted.
type kv struct {
	next pb.KVClient
	by   Offset
}

func (k kv) Range(ctx context.Context, r *pb.RangeRequest, options ...grpc.CallOption) (*pb.RangeResponse, error) {
	return call(ctx, k.by, k.next.Range, r, options)
}

func (k kv) Put(ctx context.Context, r *pb.PutRequest, options ...grpc.CallOption) (*pb.PutResponse, error) {
	return call(ctx, k.by, k.next.Put, r, options)
}

func (k kv) DeleteRange(ctx context.Context, r *pb.DeleteRangeRequest, options ...grpc.CallOption) (*pb.DeleteRangeResponse, error) {
	return call(ctx, k.by, k.next.DeleteRange, r, options)
}

func (k kv) Txn(ctx context.Context, r *pb.TxnRequest, options ...grpc.CallOption) (*pb.TxnResponse, error) {
	return call(ctx, k.by, k.next.Txn, r, options)
}

func (k kv) Compact(ctx context.Context, r *pb.CompactionRequest, options ...grpc.CallOption) (*pb.CompactionResponse, error) {
	return call(ctx, k.by, k.next.Compact, r, options)
}

func (k kv) RangeStream(ctx context.Context, r *pb.RangeRequest, options ...grpc.CallOption) (pb.KV_RangeStreamClient, error) {
	stream, err := k.next.RangeStream(ctx, outbound(k.by, r), options...)
	return rangeStream{stream, k.by}, err
}

type rangeStream struct {
	pb.KV_RangeStreamClient
	by Offset
}

func (s rangeStream) Recv() (*pb.RangeStreamResponse, error) {
	return inbound(s.by, s.KV_RangeStreamClient.Recv)
}

type watcher struct {
	next pb.WatchClient
	by   Offset
}

func (w watcher) Watch(ctx context.Context, options ...grpc.CallOption) (pb.Watch_WatchClient, error) {
	stream, err := w.next.Watch(ctx, options...)
	return watchStream{stream, w.by}, err
}

type watchStream struct {
	pb.Watch_WatchClient
	by Offset
}

func (s watchStream) Send(r *pb.WatchRequest) error {
	return s.Watch_WatchClient.Send(outbound(s.by, r))
}

func (s watchStream) Recv() (*pb.WatchResponse, error) {
	return inbound(s.by, s.Watch_WatchClient.Recv)
}
