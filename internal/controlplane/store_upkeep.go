package controlplane

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/storage/mvcc"
	"k8s.io/klog/v2"

	"atoll.dev/atoll/internal/controlplane/space"
	"atoll.dev/atoll/internal/moment"
)

const (
	upkeepInterval = 30 * time.Second
	// leastWaste is worth the pause that defragmenting brings.
	leastWaste = 64 << 20
)

// keepUp tends the store until it stops. The API server compacts it, every five minutes.
func (s *store) keepUp(ctx context.Context) {
	for moment.Sleep(ctx, upkeepInterval) {
		if err := s.tend(ctx); err != nil && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "Cannot tidy the store, and will try again")
		}
	}
}

// tend gives back the space that compaction has freed, and lifts the alarm of a store that is within its quota again.
func (s *store) tend(ctx context.Context) error {
	server, alarmed := s.etcd.Server, s.alarmed()
	if alarmed && s.disk.Check() == nil {
		// The API server's compactor begins with a write, which is refused now.
		if _, err := server.Compact(ctx, &pb.CompactionRequest{Revision: server.KV().Rev(), Physical: true}); err != nil && !errors.Is(err, mvcc.ErrCompacted) {
			return fmt.Errorf("compact it: %w", err)
		}
	}
	// etcd counts freed pages only at later writes, so under an alarm the waste cannot be told beforehand.
	if before := s.usage(); copyFits(before) && (isWasteful(before) || alarmed && !s.squeezed) {
		s.squeezed = alarmed
		if err := server.Defragment(); err != nil {
			return fmt.Errorf("defragment it: %w", err)
		}
		klog.FromContext(ctx).Info("Defragmented the store", "bytesBefore", before.Size, "bytes", s.usage().Size)
	}
	if !alarmed || s.usage().Size > storeQuota-leastWaste {
		return nil
	}
	s.squeezed = false
	_, err := server.Alarm(ctx, &pb.AlarmRequest{Action: pb.AlarmRequest_DEACTIVATE, MemberID: uint64(server.MemberID()), Alarm: pb.AlarmType_NOSPACE})
	return err
}

// isWasteful waits until half of the file is waste, unless space is short.
func isWasteful(u space.Usage) bool {
	waste := u.Size - u.Used
	return waste >= leastWaste && (waste >= u.Used || u.Full)
}

// copyFits reports whether the disk has room for a defragmented file beside the original.
func copyFits(u space.Usage) bool {
	return u.Free == nil || *u.Free > u.Used+u.Used/4+space.Reserve/2
}

func (s *store) alarmed() bool {
	return slices.ContainsFunc(s.etcd.Server.Alarms(), isOutOfSpace)
}

func isOutOfSpace(alarm *pb.AlarmMember) bool { return alarm.Alarm == pb.AlarmType_NOSPACE }

func (s *store) usage() space.Usage {
	db := s.etcd.Server.Backend()
	u := space.Usage{Size: db.Size(), Used: db.SizeInUse(), Quota: storeQuota, Full: s.alarmed() || s.disk.Check() != nil}
	if free, known := s.disk.Free(); known {
		u.Free = &free
	}
	return u
}

// StoreUsage says how much room the store takes and has. Of an outside etcd it asks whichever member answers first.
func (p *Plane) StoreUsage(ctx context.Context) (space.Usage, error) {
	if p.store != nil {
		return p.store.usage(), nil
	}
	return outsideUsage(ctx, p.backend.client)
}

func outsideUsage(ctx context.Context, client *clientv3.Client) (space.Usage, error) {
	status, err := clientv3.RetryMaintenanceClient(client, client.ActiveConnection()).Status(ctx, &pb.StatusRequest{})
	if err != nil {
		return space.Usage{}, fmt.Errorf("ask etcd for its size: %w", err)
	}
	alarms, err := client.AlarmList(ctx)
	if err != nil {
		return space.Usage{}, fmt.Errorf("ask etcd for its alarms: %w", err)
	}
	return space.Usage{Size: status.DbSize, Used: status.DbSizeInUse, Quota: status.DbSizeQuota, Full: slices.ContainsFunc(alarms.Alarms, isOutOfSpace)}, nil
}
