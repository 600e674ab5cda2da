package mirror

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// catchUpLimit bounds how long the answer to a write waits for the watch.
const catchUpLimit = 5 * time.Second

// AwaitSight returns once the mirrors can all see their server. If ctx ends first, it says why some cannot.
func AwaitSight(ctx context.Context, mirrors ...*Mirror) error {
	var blind error
	err := wait.PollUntilContextCancel(ctx, 2*time.Millisecond, true, func(context.Context) (bool, error) {
		blind = nil
		for _, m := range mirrors {
			blind = cmp.Or(blind, m.Err())
		}
		return blind == nil, nil
	})
	if err != nil {
		return fmt.Errorf("%w: %w", err, blind)
	}
	return nil
}

// CatchUp returns once Changed has heard of every change up to a resource version, or the watch is far behind.
func (m *Mirror) CatchUp(version string) {
	_ = wait.PollUntilContextTimeout(context.Background(), time.Millisecond, catchUpLimit, true, func(context.Context) (bool, error) {
		m.mu.RLock()
		defer m.mu.RUnlock()
		return atLeast(m.version, version), nil
	})
}
