// Package pace spreads the benchmarks' requests over clients, and bounds their waits.
package pace

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"atoll.dev/atoll/internal/moment"
)

// Patience bounds a step that is not measured.
const Patience = 15 * time.Minute

// ErrLimit marks the error of a step that ran out of time.
var ErrLimit = errors.New("unfinished")

// Within gives a step a time limit. If the step fails because of it, the error is an ErrLimit.
func Within(ctx context.Context, limit time.Duration, step func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := step(ctx)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("%w after %s: %w", ErrLimit, limit, err)
	}
	return err
}

// Finally runs a step that cleans up. What is left behind would slow the next run, so it runs even if ctx has ended.
func Finally(ctx context.Context, step func(context.Context) error) error {
	if err := Within(context.WithoutCancel(ctx), Patience, step); err != nil {
		return fmt.Errorf("clean up: %w", err)
	}
	return nil
}

// Poll is for the untimed steps; whatever is timed uses a watch.
func Poll(ctx context.Context, done wait.ConditionWithContextFunc) error {
	err := wait.PollUntilContextCancel(ctx, 200*time.Millisecond, true, done)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// Retry repeats a step until it succeeds. When ctx ends it returns the last error that was the step's own.
func Retry(ctx context.Context, pause time.Duration, step func(context.Context) error) error {
	var last error
	for {
		err := step(ctx)
		if err == nil {
			return nil
		}
		if last == nil || ctx.Err() == nil {
			last = err
		}
		if Sleep(ctx, pause) != nil {
			return last
		}
	}
}

// Sleep fails if ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	if !moment.Sleep(ctx, d) {
		return context.Cause(ctx)
	}
	return nil
}
