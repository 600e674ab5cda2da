package controlplane

import (
	"context"
	"errors"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"google.golang.org/grpc/status"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
)

// startBackoff outlasts an election in etcd. It counts tries rather than time, so that a slow failure is tried again too.
var startBackoff = wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Steps: 8}

// Persist repeats a step of a start for as long as it may be meeting a blip of the store, or another
// replica that is starting too and is first to make an object. It returns the step's last error.
func Persist(ctx context.Context, step func() error) error {
	err := ctx.Err()
	_ = wait.ExponentialBackoffWithContext(ctx, startBackoff, func(context.Context) (bool, error) {
		err = step()
		return err == nil || !mayPass(err), nil
	})
	return err
}

// mayPass tells a server's answer or silence from what this process has found wrong, such as its root key.
func mayPass(err error) bool {
	var api apierrors.APIStatus
	_, etcd := errors.AsType[rpctypes.EtcdError](err)
	_, rpc := status.FromError(err)
	return etcd || rpc || errors.As(err, &api) || errors.Is(err, context.DeadlineExceeded)
}
