package controlplane

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func TestAStartOutlastsABlipAndReportsItsOwnFaultAtOnce(t *testing.T) {
	for failure, passes := range map[error]bool{
		rpctypes.ErrTimeoutDueToLeaderFail:                     true,
		status.Error(codes.Unavailable, "the answer was lost"): true,
		context.DeadlineExceeded:                               true,
		apierrors.NewInternalError(rpctypes.ErrNoLeader):       true,
		errors.New("the root key does not open the keyring"):   false,
	} {
		tries := 0
		err := Persist(t.Context(), func() error {
			if tries++; tries == 1 {
				return fmt.Errorf("take a step: %w", failure)
			}
			return nil
		})
		if (err == nil) != passes {
			t.Errorf("a step that first fails with %q gives %v after %d tries", failure, err, tries)
		}
	}
}
