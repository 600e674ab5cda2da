// Package testbed runs the atoll binary for end-to-end tests: hubs, members and commands.
//
// Starting an API server costs seconds, so most tests use the one [Shared] fleet, each in a
// namespace of its own:
//
//	func TestConfigMapArrives(t *testing.T) {
//		t.Parallel()
//		f := testbed.Shared(t)
//		f.Hub.Apply(policy, configMap)
//		f.A.Await("configmap/flags", "data.colour", "blue")
//		testbed.Consistently(t, f.B.Lacks("configmap/flags"))
//	}
//
// A test that restarts a hub, cuts a member off, joins or unjoins takes a [Private] fleet,
// or builds one from [NewHub], [NewMember] and [Hub.Join]. [NewEtcd] and [NewReplicas] make a hub of several processes.
//
// [ThroughAgents] runs tests a second time, with members that pull.
//
// Methods fail the test that obtained their receiver, so call them on its goroutine. Those named
// Try return an error instead. Every test should call t.Parallel: the testbed bounds how many run.
//
// The package does not import k8s.io/kubernetes, so that test binaries link fast.
package testbed

import (
	"flag"
	"fmt"
	"os"
	"testing"

	"k8s.io/klog/v2"

	"atoll.dev/atoll/internal/testbed/child"
)

// group holds every process and file of this test run.
var group *child.Group

// Main runs the tests of a package that uses the testbed, and returns their exit code.
func Main(m *testing.M) int {
	if args := os.Args[1:]; os.Getenv(etcdVariable) != "" {
		fmt.Fprintln(os.Stderr, serveEtcd(args[0], args[1], args[2], args[3]))
		return 1
	}
	// Tests mostly wait, so cores are the wrong bound for them; admit has the right ones.
	_ = flag.Set("test.parallel", "1000")
	flag.Parse()
	klog.SetLogger(klog.Logger{}) // Clients grumble whenever a test kills their server.

	var err error
	if group, err = child.NewGroup(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer group.Close()
	defer forbidCaching()
	return m.Run()
}

// forbidCaching keeps go test from reusing this run's result. Its cache knows nothing of the
// atoll binary, and stores no result without the list of files that the tests opened.
func forbidCaching() {
	if list := flag.Lookup("test.testlogfile").Value.String(); list != "" {
		_ = os.Remove(list)
	}
}

// Group returns the group in which a test starts processes of its own.
func Group() *child.Group { return group }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
