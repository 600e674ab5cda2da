package controlplane

import (
	"context"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"
)

// queuedWatches stands in for gRPC's buffers. etcd's client reads no answer while it sends, and its server takes
// no request while a few answers are unread, so many watches that end at once would block their stream for good.
type queuedWatches struct{ pb.WatchClient }

func (q queuedWatches) Watch(ctx context.Context, options ...grpc.CallOption) (pb.Watch_WatchClient, error) {
	stream, err := q.WatchClient.Watch(ctx, options...)
	if err != nil {
		return nil, err
	}
	idle := make(chan struct{})
	close(idle)
	return &queuedStream{stream, idle}, nil
}

type queuedStream struct {
	pb.Watch_WatchClient
	// sent is closed once the latest request has gone. A stream has one sender.
	sent chan struct{}
}

// Send keeps the order of requests, and never waits.
func (s *queuedStream) Send(request *pb.WatchRequest) error {
	earlier, sent := s.sent, make(chan struct{})
	s.sent = sent
	go func() {
		defer close(sent)
		<-earlier
		_ = s.Watch_WatchClient.Send(request) // It fails only once the stream has ended, which Recv reports.
	}()
	return nil
}
