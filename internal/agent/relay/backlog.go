package relay

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/util/sets"

	"atoll.dev/atoll/internal/moment"
	"atoll.dev/atoll/internal/object"
)

const (
	// More than calmRate keys a second, beyond the first calmBurst, make a burst.
	calmRate  = 20
	calmBurst = 20
	// gatherFor is the pause between batches during a burst. Outside one nothing waits.
	gatherFor = 200 * time.Millisecond
)

// backlog gathers keys into batches, each of which costs one packet or one wait for the disk.
type backlog struct {
	wake chan struct{}

	mu   sync.Mutex
	keys []object.Key // in the order of their coming
	has  sets.Set[object.Key]
}

func newBacklog() *backlog {
	return &backlog{wake: make(chan struct{}, 1), has: sets.Set[object.Key]{}}
}

// add never blocks. With no keys it still causes a batch, if only an empty one.
func (b *backlog) add(keys ...object.Key) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, key := range keys {
		if !b.has.Has(key) {
			b.has.Insert(key)
			b.keys = append(b.keys, key)
		}
	}
	select {
	case b.wake <- struct{}{}:
	default:
	}
}

func (b *backlog) take() (keys []object.Key) {
	b.mu.Lock()
	defer b.mu.Unlock()
	keys, b.keys, b.has = b.keys, nil, sets.Set[object.Key]{}
	return keys
}

// drain passes on batches until ctx ends or one fails.
func (b *backlog) drain(ctx context.Context, handle func([]object.Key) error) error {
	calm := rate.NewLimiter(calmRate, calmBurst)
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-b.wake:
		}
		keys := b.take()
		if err := handle(keys); err != nil {
			return err
		}
		if !calm.AllowN(time.Now(), len(keys)) {
			moment.Sleep(ctx, gatherFor)
		}
	}
}
