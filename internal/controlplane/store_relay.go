package controlplane

import (
	"context"
	"fmt"
	"net"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"google.golang.org/grpc"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/test/bufconn"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apiserver/pkg/server/egressselector"
	"k8s.io/apiserver/pkg/storage/storagebackend"

	"atoll.dev/atoll/internal/controlplane/shift"
)

// pipeSize is small because the API server opens a connection for each resource.
const pipeSize = 16 << 10

// allowPings keeps a server from hanging up on clients that ping as often as the API server's do.
var allowPings = grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: embed.DefaultGRPCKeepAliveMinTime})

// shifted returns the same etcd behind a relay that only this process can reach. Closing that closes both.
func (b backend) shifted(by shift.Offset) (backend, error) {
	server, pipes, url := grpc.NewServer(by.Relay(b.client.ActiveConnection()), allowPings), bufconn.Listen(pipeSize), privateURL()
	go server.Serve(pipes) //nolint:errcheck // Pipes fail only by being closed.
	stop := func() { server.Stop(); b.close() }

	dial := func(ctx context.Context, _ string) (net.Conn, error) { return pipes.DialContext(ctx) }
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{url}, DialOptions: []grpc.DialOption{grpc.WithContextDialer(dial)}, Logger: storeLogger()})
	if err != nil {
		stop()
		return backend{}, fmt.Errorf("make a client of etcd: %w", err)
	}
	egress := func(egressselector.NetworkContext) (utilnet.DialFunc, error) {
		return func(ctx context.Context, _, address string) (net.Conn, error) { return dial(ctx, address) }, nil
	}
	return backend{
		client: client, transport: storagebackend.TransportConfig{ServerList: []string{url}, EgressLookup: egress},
		close: func() { _ = client.Close(); stop() },
	}, nil
}
