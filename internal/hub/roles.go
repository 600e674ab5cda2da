package hub

import (
	"context"
	_ "embed"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/yaml"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/internal/moment"
	"atoll.dev/atoll/internal/queue"
)

//go:embed roles.yaml
var roles string

// keepRoles brings the ready-made roles up to this release. No term waits for that: a write
// that is refused, for a full store or by a webhook, must not leave the hub without a leader.
func keepRoles(ctx context.Context, config *rest.Config) {
	for failures := 1; ; failures++ {
		err := applyRoles(ctx, config)
		if err == nil || ctx.Err() != nil {
			return
		}
		klog.FromContext(ctx).Error(err, "Cannot apply the ready-made roles, and will try again")
		if !moment.Sleep(ctx, queue.Backoff(failures, time.Second, 5*time.Minute)) {
			return
		}
	}
}

// applyRoles writes nothing for a role that is as it should be.
func applyRoles(ctx context.Context, config *rest.Config) error {
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	var writes errgroup.Group
	for document := range strings.SplitSeq(roles, "\n---\n") {
		writes.Go(func() error {
			var obj unstructured.Unstructured
			if err := yaml.Unmarshal([]byte(document), &obj); err != nil {
				return err
			}
			resource := client.Resource(rbacv1.SchemeGroupVersion.WithResource(strings.ToLower(obj.GetKind()) + "s"))
			if _, err := resource.Apply(ctx, obj.GetName(), &obj, metav1.ApplyOptions{FieldManager: atoll.FieldManager, Force: true}); err != nil {
				return fmt.Errorf("apply %s %s: %w", obj.GetKind(), obj.GetName(), err)
			}
			return nil
		})
	}
	return writes.Wait()
}
