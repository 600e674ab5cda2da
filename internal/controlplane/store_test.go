package controlplane

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAStoreOverItsQuotaTidiesItselfAndTakesWritesAgain(t *testing.T) {
	s, err := startStore(filepath.Join(t.TempDir(), storeFolder), true)
	check(t, err)
	defer s.close()
	ctx, megabyte := t.Context(), strings.Repeat("x", 1<<20)
	const versions = 80
	for i := range versions {
		_, err := s.client.Put(ctx, "/big", strconv.Itoa(i)+megabyte)
		check(t, err)
	}
	_, err = s.etcd.Server.Alarm(ctx, &pb.AlarmRequest{Action: pb.AlarmRequest_ACTIVATE, MemberID: uint64(s.etcd.Server.MemberID()), Alarm: pb.AlarmType_NOSPACE})
	check(t, err)
	if _, err := s.client.Put(ctx, "/small", ""); err == nil || !s.usage().Full {
		t.Fatalf("an alarmed store took a write, and has %+v", s.usage())
	}

	check(t, s.tend(ctx))
	_, err = s.client.Put(ctx, "/small", "")
	check(t, err)
	kept, err := s.client.Get(ctx, "/big")
	check(t, err)
	if u := s.usage(); u.Full || u.Size > 10<<20 || string(kept.Kvs[0].Value) != strconv.Itoa(versions-1)+megabyte {
		t.Errorf("the tidied store has %+v, and a value of %d bytes", u, len(kept.Kvs[0].Value))
	}
}

func TestAWatchOutlastsManyOthersThatEndAtOnce(t *testing.T) {
	s, err := startStore(filepath.Join(t.TempDir(), storeFolder), true)
	check(t, err)
	defer s.close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	lasting := s.client.Watch(ctx, "/a")
	for round := range 5 {
		brief, end := context.WithCancel(ctx)
		var others []clientv3.WatchChan
		for range 500 {
			others = append(others, s.client.Watch(brief, "/b"))
		}
		end()
		for _, other := range others {
			select {
			case <-other:
			case <-ctx.Done():
				t.Fatal("a cancelled watch never ended")
			}
		}
		want := strconv.Itoa(round)
		_, err := s.client.Put(ctx, "/a", want)
		check(t, err)
		if got := <-lasting; len(got.Events) != 1 || string(got.Events[0].Kv.Value) != want {
			t.Fatalf("in round %s, the lasting watch got %v", want, got.Events)
		}
	}
}

func TestARestoreThatFailsOrIsKilledLeavesNothingThatStarts(t *testing.T) {
	folder, killed, failure := filepath.Join(t.TempDir(), "hub"), filepath.Join(t.TempDir(), "killed"), errors.New("broke off")
	contents := Contents{RootKey: []byte("key"), Revision: 1000, Fill: func(context.Context, clientv3.KV) error {
		return errors.Join(failure, os.CopyFS(killed, os.DirFS(folder)))
	}}
	if err := Restore(t.Context(), folder, Etcd{}, contents); !errors.Is(err, failure) {
		t.Fatalf("got %v", err)
	}
	if left, err := os.ReadDir(folder); err == nil {
		t.Errorf("a failed restore left a folder with %v", left)
	}
	if _, err := openDataDir(killed); err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Fatalf("opening what a killed restore left gives %v", err)
	}

	var revision int64
	contents.Fill = func(ctx context.Context, store clientv3.KV) error {
		put, err := store.Put(ctx, "/a", "")
		if err == nil {
			revision = put.Header.Revision
		}
		return err
	}
	if check(t, Restore(t.Context(), killed, Etcd{}, contents)); revision != 1001 {
		t.Errorf("the first write has revision %d, want 1001", revision)
	}
	if err := Restore(t.Context(), killed, Etcd{}, contents); err == nil || !strings.Contains(err.Error(), "holds a hub") {
		t.Errorf("restoring over a hub gives %v", err)
	}
}
