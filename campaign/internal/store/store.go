// Package store is the hub's outside etcd. It runs in the campaign's own process, so each write is
// recorded before its sender hears of it, on the same clock as the members' writes, and can spring a trap.
package store

import (
	"context"
	"fmt"
	"net"
	"strings"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3client"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3rpc"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/keepalive"

	"atoll.dev/atoll/campaign/internal/history"
	"atoll.dev/atoll/campaign/internal/network"
)

// leaderKey holds the term's number and the leader's address, under its lease.
const leaderKey = "/atoll/leader"

// A Store is one etcd member on loopback.
type Store struct {
	URL string
	// Traps lie in the way of writes, which they know by their first key.
	Traps network.Traps[string]

	recorder *history.Recorder
	etcd     *embed.Etcd
	server   *grpc.Server
	client   *clientv3.Client
}

// Start makes an empty store in a new folder.
func Start(folder string, recorder *history.Recorder) (*Store, error) {
	config := embed.NewConfig()
	config.Dir, config.UnsafeNoFsync, config.EnableGRPCGateway = folder, true, false
	config.ListenPeerUrls, config.ListenClientUrls = nil, nil
	config.TickMs, config.ElectionMs = 50, 250
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.NewNop())
	etcd, err := embed.StartEtcd(config)
	if err != nil {
		return nil, fmt.Errorf("start etcd: %w", err)
	}
	<-etcd.Server.ReadyNotify()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		etcd.Close()
		return nil, err
	}
	s := &Store{URL: "http://" + listener.Addr().String(), recorder: recorder, etcd: etcd, client: v3client.New(etcd.Server)}
	pings := keepalive.EnforcementPolicy{MinTime: embed.DefaultGRPCKeepAliveMinTime}
	s.server = v3rpc.Server(etcd.Server, nil, s.intercept, grpc.KeepaliveEnforcementPolicy(pings))
	go s.server.Serve(listener) //nolint:errcheck // It ends with Close.
	return s, nil
}

// Close loses all that the store held.
func (s *Store) Close() {
	_ = s.client.Close()
	s.server.Stop()
	s.etcd.Close()
	s.recorder.Wiped()
}

// Leader returns the address of the replica that holds the lease, or "", and a way to end that lease early.
func (s *Store) Leader(ctx context.Context) (address string, expire func()) {
	answer, err := s.client.Get(ctx, leaderKey)
	if err != nil || len(answer.Kvs) == 0 {
		return "", func() {}
	}
	_, address, _ = strings.Cut(string(answer.Kvs[0].Value), " ")
	return address, func() {
		_, _ = s.client.Revoke(ctx, clientv3.LeaseID(answer.Kvs[0].Lease)) // It may have run out by itself.
	}
}
