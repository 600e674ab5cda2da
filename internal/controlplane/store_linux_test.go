package controlplane

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

const smallDiskVariable = "ATOLL_TEST_SMALL_DISK"

// onSmallDisk runs the test again in namespaces of its own, and there returns a small tmpfs that nothing else can see.
func onSmallDisk(t *testing.T) (folder string) {
	if folder = os.Getenv(smallDiskVariable); folder != "" {
		if err := syscall.Mount("tmpfs", folder, "tmpfs", 0, "size=300m"); err != nil {
			t.Skipf("cannot mount a tmpfs: %v", err)
		}
		return folder
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run", "^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), smallDiskVariable+"="+t.TempDir())
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	out, err := cmd.CombinedOutput()
	if _, ran := errors.AsType[*exec.ExitError](err); ran {
		t.Fatalf("%v:\n%s", err, out)
	} else if err != nil || strings.Contains(string(out), "--- SKIP") {
		t.Skipf("this system gives a test no disk of its own: %v\n%s", err, out)
	}
	return ""
}

// fill takes every last byte of a disk, until the returned function is called.
func fill(t *testing.T, disk string) (free func()) {
	file, err := os.Create(filepath.Join(disk, "filler"))
	check(t, err)
	for block := make([]byte, 1<<20); err == nil; {
		_, err = file.Write(block)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		t.Fatal(err)
	}
	return func() { check(t, errors.Join(file.Close(), os.Remove(file.Name()))) }
}

func TestAFullDiskIsAClearErrorThatLosesNothingAndHeals(t *testing.T) {
	disk := onSmallDisk(t)
	if disk == "" {
		return
	}
	config := Config{DataDir: filepath.Join(disk, "hub"), Listen: "127.0.0.1:0"}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	plane, err := Start(ctx, config)
	check(t, err)
	nodes := kubernetes.NewForConfigOrDie(plane.Client("test")).CoreV1().Nodes()
	create := func(name string) error {
		_, err := nodes.Create(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
		return err
	}
	saysFull := func(what string, err error) {
		if t.Helper(); err == nil || !strings.Contains(err.Error(), "disk that holds the store is full") {
			t.Fatalf("%s on a full disk gives %v", what, err)
		}
	}
	check(t, create("before"))
	plane.store.etcd.Server.Backend().ForceCommit()

	free := fill(t, disk)
	saysFull("creating an object", create("during"))
	_, err = plane.Store().Put(ctx, "/atoll/record", "")
	saysFull("storing a record", err)
	if _, err := nodes.Get(ctx, "before", metav1.GetOptions{}); err != nil || !plane.store.usage().Full {
		t.Fatalf("reading on a full disk gives %v, and the store has %+v", err, plane.store.usage())
	}
	free()
	check(t, create("after"))
	stop()
	check(t, plane.Wait())

	free = fill(t, disk)
	_, err = Start(t.Context(), config)
	saysFull("starting", err)
	free()
	s, err := startStore(filepath.Join(config.DataDir, storeFolder), false)
	check(t, err)
	defer s.close()
	for name, want := range map[string]int64{"before": 1, "during": 0, "after": 1} {
		if stored, err := s.client.Get(t.Context(), "/registry/minions/"+name); err != nil || stored.Count != want {
			t.Errorf("the store has %v for %s (%v), want %d", stored, name, err, want)
		}
	}
}
