package manifestwork

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"

	"atoll.dev/atoll/internal/source/custody"
	"atoll.dev/atoll/internal/source/manifestwork/bundle"
)

// longestTTL, a century, keeps a time to live from overflowing.
const longestTTL = 100 * 365 * 24 * 60 * 60

// expire deletes a complete work whose time to live has passed, or returns how long that will take.
func (s *Source) expire(ctx context.Context, work *custody.Object, ttl int64) (time.Duration, error) {
	status, err := bundle.StatusOf(work.Object)
	if err != nil {
		return 0, err
	}
	complete := meta.FindStatusCondition(status.Conditions, workv1.WorkComplete)
	if complete == nil || complete.Status != metav1.ConditionTrue || complete.ObservedGeneration != work.Generation {
		return 0, nil
	}
	if wait := time.Until(complete.LastTransitionTime.Add(time.Duration(min(ttl, longestTTL)) * time.Second)); wait > 0 {
		return wait, nil
	}
	if err := s.hub.Delete(ctx, work.Ref, &work.Meta); err != nil && !apierrors.IsNotFound(err) {
		return 0, fmt.Errorf("delete the work at the end of its time to live: %w", err)
	}
	return 0, nil
}
