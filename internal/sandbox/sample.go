package sandbox

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	appsclient "k8s.io/client-go/kubernetes/typed/apps/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"
)

// The names of the demo's Deployments in the default namespace, each with a policy of that name.
const (
	// DuplicatedSample runs in full on every member.
	DuplicatedSample = "hello"
	// DividedSample is shared among the members, and fails over.
	DividedSample = "web"
)

// divided are the Deployments of the sample whose replicas are shared. The others run in full on every member.
var divided = []string{DividedSample, "search"}

// patience bounds a step of the demo. It only turns a hang into an error.
const patience = 2 * time.Minute

var (
	//go:embed sample/default.yaml
	defaultSample string
	//go:embed sample/shop.yaml
	shopSample string
	//go:embed prod-only.yaml
	sampleChange []byte
)

// placeSample creates the sample on the hub, and waits until its Deployments are available on that many members.
func placeSample(ctx context.Context, hub *rest.Config, members int32) error {
	client := dynamic.NewForConfigOrDie(hub)
	for document := range strings.SplitSeq(defaultSample+"---\n"+shopSample, "---\n") {
		object := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(document), object); err != nil {
			return err
		}
		resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
		// After a plain create the hub's defaults would pass for the sample's own, and clutter each diff.
		objects := client.Resource(resource).Namespace(object.GetNamespace())
		if _, err := objects.Apply(ctx, object.GetName(), object, metav1.ApplyOptions{FieldManager: "atoll-demo"}); err != nil {
			return fmt.Errorf("create the sample: %w", err)
		}
	}

	apps := appsclient.NewForConfigOrDie(hub)
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, patience, false, func(ctx context.Context) (bool, error) {
		deployments, err := apps.Deployments(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
		return err == nil && !slices.ContainsFunc(deployments.Items, func(d appsv1.Deployment) bool {
			if slices.Contains(divided, d.Name) {
				return d.Status.AvailableReplicas != *d.Spec.Replicas
			}
			return d.Status.AvailableReplicas != *d.Spec.Replicas*members
		}), err
	})
	if err != nil {
		return fmt.Errorf("the sample did not become available (%w); start the demo again, with --dir to keep its logs", err)
	}
	return nil
}
