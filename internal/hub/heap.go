package hub

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	// heapRoom is the garbage that may gather, however much more is live, until that is leastGCPercent of it.
	heapRoom       = 300 << 20
	leastGCPercent = 60
	heapPoll       = time.Second
)

// paceCollector keeps a large hub from taking twice the memory that it needs, as Go's default has it.
// A small one keeps the default, since there collecting more often would only cost time.
func paceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	live, percent := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, uint64(100)
	wait.UntilWithContext(ctx, func(context.Context) {
		metrics.Read(live)
		if next := min(max(100*heapRoom/max(live[0].Value.Uint64(), 1), leastGCPercent), 100); next != percent {
			percent = next
			debug.SetGCPercent(int(percent)) //nolint:gosec // At most 100.
		}
	}, heapPoll)
}
