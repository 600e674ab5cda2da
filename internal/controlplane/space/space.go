// Package space keeps an embedded etcd from running out of disk, which it would not survive.
package space

import (
	"context"
	"fmt"
	"sync/atomic"
	"syscall"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/server/v3/etcdserver/txn"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/klog/v2"
)

// Reserve is the free space below which writes are refused. It covers the 64 MB
// that etcd takes for its log at one go, and the writes that it has already accepted.
const Reserve = 128 << 20

// Usage is how much room a store takes and has, in bytes.
type Usage struct {
	// Size is that of the database, of which Used holds data.
	Size, Used int64
	// Quota is the most that Size may be, or zero if the store does not say.
	Quota int64
	// Free is what is left on the disk, or nil for a store on other machines.
	Free *int64
	// Full says that writes are refused for want of either.
	Full bool
}

// Disk is the one that a folder is on.
type Disk struct {
	Folder string
	full   atomic.Bool
}

// Free returns how many bytes are left, or false if the file system does not say.
func (d *Disk) Free() (int64, bool) {
	var stat syscall.Statfs_t
	if syscall.Statfs(d.Folder, &stat) != nil || stat.Blocks == 0 {
		return 0, false
	}
	return int64(stat.Bavail) * int64(stat.Bsize), true //nolint:gosec,unconvert // The types differ between systems.
}

// Check returns an error while the disk is full.
func (d *Disk) Check() error {
	if free, known := d.Free(); known && free < Reserve {
		return fmt.Errorf("the disk that holds the store is full (under %d MiB free), so writes are refused; nothing is lost, and they go on once space is freed", Reserve>>20)
	}
	return nil
}

// admit looks at the disk for each write, which costs far less than the write does.
func (d *Disk) admit() error {
	err := d.Check()
	switch was := d.full.Swap(err != nil); {
	case err != nil && !was:
		klog.Background().Error(err, "The disk is full", "folder", d.Folder)
	case err == nil && was:
		klog.Background().Info("The disk has room again", "folder", d.Folder)
	}
	if err != nil {
		return status.Error(codes.ResourceExhausted, err.Error())
	}
	return nil
}

// GuardKV refuses writes while the disk is full.
func (d *Disk) GuardKV(kv pb.KVServer) pb.KVServer { return guardedKV{kv, d} }

type guardedKV struct {
	pb.KVServer
	disk *Disk
}

func (g guardedKV) Put(ctx context.Context, r *pb.PutRequest) (*pb.PutResponse, error) {
	return guarded(ctx, g.disk, g.KVServer.Put, r)
}

func (g guardedKV) DeleteRange(ctx context.Context, r *pb.DeleteRangeRequest) (*pb.DeleteRangeResponse, error) {
	return guarded(ctx, g.disk, g.KVServer.DeleteRange, r)
}

func (g guardedKV) Txn(ctx context.Context, r *pb.TxnRequest) (*pb.TxnResponse, error) {
	if txn.IsTxnReadonly(r) {
		return g.KVServer.Txn(ctx, r)
	}
	return guarded(ctx, g.disk, g.KVServer.Txn, r)
}

func (g guardedKV) Compact(ctx context.Context, r *pb.CompactionRequest) (*pb.CompactionResponse, error) {
	return guarded(ctx, g.disk, g.KVServer.Compact, r)
}

// GuardLeases does the same for new leases.
func (d *Disk) GuardLeases(leases pb.LeaseServer) pb.LeaseServer { return guardedLeases{leases, d} }

type guardedLeases struct {
	pb.LeaseServer
	disk *Disk
}

func (g guardedLeases) LeaseGrant(ctx context.Context, r *pb.LeaseGrantRequest) (*pb.LeaseGrantResponse, error) {
	return guarded(ctx, g.disk, g.LeaseServer.LeaseGrant, r)
}

func guarded[Request, Response any](ctx context.Context, d *Disk, call func(context.Context, Request) (*Response, error), r Request) (*Response, error) {
	if err := d.admit(); err != nil {
		return nil, err
	}
	return call(ctx, r)
}
