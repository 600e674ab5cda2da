package scale

import (
	"context"
	"errors"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"atoll.dev/atoll/bench/internal/pace"
	"atoll.dev/atoll/internal/object"
)

// override gives each propagation policy an override policy beside it, and ends when every copy has been changed.
func (t *trial) override(ctx context.Context) error {
	_, err := t.bear(ctx, overriding, func(ctx context.Context) error {
		return t.await(ctx, t.placed*t.Spread, toWorkloads(http.MethodPatch), func() error { return t.createEach(ctx, t.Policies, t.overridePolicy) })
	})
	return err
}

// delete takes the policies while their workloads are still going, and ends when both have left the hub.
func (t *trial) delete(ctx context.Context) error {
	_, err := t.bear(ctx, deleting, func(ctx context.Context) error {
		err := t.await(ctx, t.placed*t.Spread, toWorkloads(http.MethodDelete), func() error {
			return errors.Join(
				t.deleteEach(ctx, t.placed, func(i int) string { return t.collection(i%t.Policies) + "/" + workloadName(i) }),
				t.deleteEach(ctx, t.Policies, func(i int) string { return policies + "/" + policyName(i) }),
			)
		})
		if err != nil {
			return err
		}
		// A policy stays until its last workload has gone.
		return pace.Poll(ctx, func(ctx context.Context) (bool, error) {
			var list metav1.PartialObjectMetadataList
			raw, err := t.request(http.MethodGet, policies).Param("limit", "1").DoRaw(ctx)
			err = errors.Join(err, object.Unmarshal(raw, &list))
			return len(list.Items) == 0, err
		})
	})
	return err
}

func (t *trial) deleteEach(ctx context.Context, n int, path func(int) string) error {
	return pace.Share(ctx, pace.Clients, count(n), func(ctx context.Context, i int) error { return t.request(http.MethodDelete, path(i)).Do(ctx).Error() })
}
