package hub

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"atoll.dev/atoll/api/atoll"
)

//go:embed roles.yaml
var roles string

// applyRoles brings the ready-made roles up to this release. Applying one that is so already writes nothing.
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
