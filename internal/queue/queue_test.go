package queue

import (
	"context"
	"runtime"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"atoll.dev/atoll/internal/object"
)

func TestWorkersComeAndGoWithTheWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const workers, keys = 32, 100
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		q, proceed := New(), make(chan struct{})
		var started atomic.Int64
		go q.Run(ctx, workers, func(context.Context, object.Key) time.Duration {
			started.Add(1)
			<-proceed
			return 0
		})
		synctest.Wait()
		atRest := runtime.NumGoroutine()

		for i := range keys {
			q.Add(Routine, object.Key{Name: strconv.Itoa(i)})
		}
		synctest.Wait()
		if n := started.Load(); n != workers {
			t.Errorf("%d keys are worked on at once, not %d", n, workers)
		}
		close(proceed)
		synctest.Wait()
		if n, more := started.Load(), runtime.NumGoroutine()-atRest; n != keys || more > 0 {
			t.Errorf("%d of %d keys were worked on, and %d goroutines are left over", n, keys, more)
		}
	})
}
