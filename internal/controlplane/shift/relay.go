package shift

import (
	"errors"
	"io"
	"math"
	"strings"

	_ "go.etcd.io/etcd/api/v3/etcdserverpb" // It registers the methods and their messages.
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

// twoWay fits every method, since on the wire a plain call is a stream of one message each way.
var twoWay = &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}

// Relay makes a server pass every call on to etcd, with its revisions shifted. It
// names no method, so none that etcd adds can go unshifted. Errors come back as they are.
func (o Offset) Relay(etcd grpc.ClientConnInterface) grpc.ServerOption {
	return grpc.UnknownServiceHandler(func(_ any, caller grpc.ServerStream) error {
		method, _ := grpc.MethodFromServerStream(caller)
		request, response, err := messagesOf(method)
		if err != nil {
			return status.Errorf(codes.Unimplemented, "cannot shift the revisions of %s: %v", method, err)
		}
		ctx := caller.Context()
		if len(metadata.ValueFromIncomingContext(ctx, rpctypes.MetadataRequireLeaderKey)) > 0 {
			ctx = clientv3.WithRequireLeader(ctx)
		}
		// The options are those of etcd's own client.
		callee, err := etcd.NewStream(ctx, twoWay, method, grpc.WaitForReady(true), grpc.MaxCallRecvMsgSize(math.MaxInt32))
		if err != nil {
			return err
		}
		go func() {
			// Any failure this way ends the call, which the other way reports.
			if pour(callee, caller, request, o.down) == nil {
				_ = callee.CloseSend()
			}
		}()
		return pour(caller, callee, response, o.up)
	})
}

// messagesOf takes a name such as /etcdserverpb.KV/Range.
func messagesOf(path string) (request, response protoreflect.MessageType, _ error) {
	name := strings.ReplaceAll(strings.TrimPrefix(path, "/"), "/", ".")
	found, _ := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(name))
	method, ok := found.(protoreflect.MethodDescriptor)
	if !ok {
		return nil, nil, errors.New("there is no such method")
	}
	request, err := protoregistry.GlobalTypes.FindMessageByName(method.Input().FullName())
	if err == nil {
		response, err = protoregistry.GlobalTypes.FindMessageByName(method.Output().FullName())
	}
	return request, response, err
}

type stream interface {
	SendMsg(message any) error
	RecvMsg(message any) error
}

// pour returns nil once the sender has no more.
func pour(to, from stream, kind protoreflect.MessageType, change func(int64) int64) error {
	for {
		message := kind.New()
		if err := from.RecvMsg(message.Interface()); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		rewrite(message, change)
		if err := to.SendMsg(message.Interface()); err != nil {
			return err
		}
	}
}
