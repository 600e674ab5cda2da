package controlplane

import (
	"context"
	"crypto/rand"
	"net"

	"go.etcd.io/etcd/server/v3/embed"
	"google.golang.org/grpc"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/test/bufconn"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apiserver/pkg/server/egressselector"
	"k8s.io/apiserver/pkg/storage/storagebackend"
)

// pipeSize is small because the API server opens a connection for each resource.
const pipeSize = 16 << 10

// allowPings keeps a server from hanging up on clients that ping as often as the API server's do.
var allowPings = grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: embed.DefaultGRPCKeepAliveMinTime})

// pipes lead etcd's clients to a server that only this process can reach.
type pipes struct {
	server   *grpc.Server
	listener *bufconn.Listener
	// url is never resolved. Kubernetes keeps one compactor for each name, across the whole process.
	url string
}

func servePipes(server *grpc.Server) pipes {
	p := pipes{server: server, listener: bufconn.Listen(pipeSize), url: "http://" + rand.Text() + ".invalid"}
	go server.Serve(p.listener) //nolint:errcheck // Pipes fail only by being closed.
	return p
}

func (p pipes) dial(ctx context.Context, _ string) (net.Conn, error) {
	return p.listener.DialContext(ctx)
}

// transport is the API server's way in.
func (p pipes) transport() storagebackend.TransportConfig {
	dial := func(ctx context.Context, _, address string) (net.Conn, error) { return p.dial(ctx, address) }
	return storagebackend.TransportConfig{
		ServerList:   []string{p.url},
		EgressLookup: func(egressselector.NetworkContext) (utilnet.DialFunc, error) { return dial, nil },
	}
}

func (p pipes) close() { p.server.Stop() }
