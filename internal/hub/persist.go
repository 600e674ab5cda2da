package hub

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// startPatience outlasts an election in etcd, and the timeout of a write that is lost in it.
const startPatience = 15 * time.Second

// persist repeats a step of the start for a while, and returns its last error. The step may
// meet a blip of the store, or another replica that is starting too and is first to make an object.
func persist(ctx context.Context, step func() error) (err error) {
	began := time.Now()
	_ = wait.PollUntilContextCancel(ctx, 200*time.Millisecond, true, func(context.Context) (bool, error) {
		err = step()
		return err == nil || time.Since(began) > startPatience, nil
	})
	return err
}
