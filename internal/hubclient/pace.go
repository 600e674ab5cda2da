package hubclient

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"atoll.dev/atoll/internal/moment"
)

const (
	callsAtOnce = 16
	firstPause  = 10 * time.Millisecond
	lastPause   = 250 * time.Millisecond
)

// Gather works on several items at once, and returns the results in their order. The first error cancels the rest.
func Gather[T, R any](ctx context.Context, items []T, work func(context.Context, T) (R, error)) ([]R, error) {
	results := make([]R, len(items))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(callsAtOnce)
	for i, item := range items {
		group.Go(func() (err error) {
			results[i], err = work(ctx, item)
			return err
		})
	}
	return results, group.Wait()
}

// Each is Gather for work that has no result.
func Each[T any](ctx context.Context, items []T, work func(context.Context, T) error) error {
	_, err := Gather(ctx, items, func(ctx context.Context, item T) (none struct{}, _ error) { return none, work(ctx, item) })
	return err
}

// Poll calls done until it holds or fails, or ctx ends. It asks often at first, since most waits are short,
// and never keeps the hub busy for more than half of the time, since a large hub's answers are long.
func Poll(ctx context.Context, done func() (bool, error)) error {
	for pause := firstPause; ; pause = min(2*pause, lastPause) {
		began := time.Now()
		if finished, err := done(); finished || err != nil {
			return err
		}
		if !moment.Sleep(ctx, max(pause, time.Since(began))) {
			return ctx.Err()
		}
	}
}

// PollFor is Poll with limited patience. Running out of it is no error: the caller looks at what is left.
func PollFor(ctx context.Context, patience time.Duration, done func() (bool, error)) error {
	deadline := time.Now().Add(patience)
	return Poll(ctx, func() (bool, error) {
		finished, err := done()
		return finished || time.Now().After(deadline), err
	})
}
