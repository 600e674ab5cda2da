package queue

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"atoll.dev/atoll/internal/object"
)

// ask is what a key has been asked for since its last turn.
type ask struct {
	priority Priority
	at       time.Time
}

// Workers wait to be let go, so that keys are added and fall due while others, and they themselves, are worked on.
func TestKeysComeUpOnceWhenDueAndMostUrgentFirst(t *testing.T) {
	for seed := range uint64(200) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			workers := 1 + random.IntN(3)
			ctx, stop := context.WithCancel(t.Context())
			defer stop()

			var mu sync.Mutex
			var begun []object.Key
			asked, busy := map[object.Key]ask{}, map[object.Key]chan time.Duration{}
			q := New()
			go q.Run(ctx, workers, func(ctx context.Context, key object.Key) time.Duration {
				finish := make(chan time.Duration)
				mu.Lock()
				if busy[key] != nil {
					t.Errorf("seed %d: %s is worked on twice at once", seed, key.Name)
				}
				busy[key], begun = finish, append(begun, key)
				mu.Unlock()
				select {
				case delay := <-finish:
					return delay
				case <-ctx.Done():
					return 0
				}
			})
			note := func(key object.Key, priority Priority, delay time.Duration) {
				now := ask{priority, time.Now().Add(delay)}
				if before, ok := asked[key]; ok {
					now = ask{max(priority, before.priority), slices.MinFunc([]time.Time{now.at, before.at}, time.Time.Compare)}
				}
				asked[key] = now
			}

			for range 300 {
				key, delay := object.Key{Name: strconv.Itoa(random.IntN(8))}, time.Duration(random.IntN(2)*random.IntN(9))*time.Second
				ticks := random.IntN(4) == 0
				switch finish := busy[key]; {
				case ticks:
					time.Sleep(time.Second)
				case finish != nil && random.IntN(3) > 0:
					if delete(busy, key); delay > 0 {
						note(key, Routine, delay)
					}
					finish <- delay
				default:
					priority := Priority(random.IntN(int(First) + 1))
					note(key, priority, delay)
					q.AddAfter(delay, priority, key)
				}
				synctest.Wait()

				least := First
				for _, key := range begun {
					a, ok := asked[key]
					if !ok || a.at.After(time.Now()) {
						t.Fatalf("seed %d: %s came up unasked or early", seed, key.Name)
					}
					least = min(least, a.priority)
					delete(asked, key)
				}
				begun = nil
				for key, a := range asked {
					// Keys that fall due at one instant do so in no order.
					if !a.at.After(time.Now()) && busy[key] == nil && (len(busy) < workers || a.priority > least && !ticks) {
						t.Fatalf("seed %d: %s is due, and was passed over", seed, key.Name)
					}
				}
				if len(busy) > workers {
					t.Fatalf("seed %d: %d keys are worked on at once, not %d", seed, len(busy), workers)
				}
			}
		})
	}
}
