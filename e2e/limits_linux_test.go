package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"

	"atoll.dev/atoll/internal/testbed"
)

// limitsCap is on the hub's writable memory. Unchecked, most of what follows would take many times as much.
const limitsCap = 1536 << 20

func TestPastEachLimitComesARefusalAndTheHubGoesOn(t *testing.T) {
	t.Parallel()
	hub := testbed.NewHub(t, "--watches-per-caller", strconv.Itoa(limitsWatches))
	if err := unix.Prlimit(hub.Process().PID(), unix.RLIMIT_DATA, &unix.Rlimit{Cur: limitsCap, Max: limitsCap}, nil); err != nil {
		t.Fatal(err)
	}
	f := &testbed.Fleet{Hub: hub, A: testbed.NewMember(t), B: testbed.NewMember(t), Namespace: hub.Namespace}
	hub.Join("a", f.A)
	hub.Apply(propagation("maps", configMaps, "a"))

	for _, step := range []struct {
		name string
		pass func(*testing.T, *testbed.Fleet)
	}{
		{"size", pastSizeLimits}, {"nesting", pastNestingLimits}, {"selectors", pastSelectorLimits}, {"overrides", pastOverrideLimits},
		{"cel", pastCELLimits}, {"lua", pastLuaLimits}, {"watchers", pastWatchLimits}, {"member", pastMemberLimits}, {"agent", pastAgentLimits},
	} {
		step.pass(t, f)
		hub.Apply(configMap("alive", "after: "+step.name))
		f.A.Await("configmap/alive", "data.after", step.name)
		// Some kernels take the cap and do not enforce it.
		peak := peakResident(t, hub.Process().PID())
		if t.Logf("%s: the hub still delivers, and has had at most %d MiB resident", step.name, peak>>20); peak > limitsCap {
			t.Fatal("that is over the cap")
		}
	}
}

func peakResident(t *testing.T, pid int) int {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	found := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)
	if found == nil {
		t.Fatalf("cannot tell the hub's peak memory: %v", err)
	}
	kib, _ := strconv.Atoi(string(found[1]))
	return kib << 10
}
