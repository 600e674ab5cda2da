package hub

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/storage"
	etcdfeature "k8s.io/apiserver/pkg/storage/feature"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	aggregator "k8s.io/kube-aggregator/pkg/client/clientset_generated/clientset/typed/apiregistration/v1"

	"atoll.dev/atoll/api/atoll"
)

// freshPatience is how long a new leader's caches may lag before it makes way for another.
const freshPatience = 10 * time.Second

// awaitFresh returns once this replica's API server has told its watchers of all up to a revision.
// Were it behind the last leader's, the engine would put an older template over a newer copy.
func (r *replica) awaitFresh(ctx context.Context, config *rest.Config, revision int64) error {
	if !etcdfeature.DefaultFeatureSupportChecker.Supports(storage.RequestWatchProgress) {
		klog.FromContext(ctx).Info("This etcd cannot tell a new leader whether its caches are fresh; upgrade it to 3.5.13 or later")
		return nil
	}
	client, err := metadata.NewForConfig(config)
	if err != nil {
		return err
	}
	resources, err := r.storedResources(ctx, config)
	if err != nil {
		return err
	}
	// Such a list is answered by the cache that feeds watches, and only once that has come so far.
	fresh := metav1.ListOptions{
		ResourceVersion: strconv.FormatInt(revision, 10), ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan, FieldSelector: "metadata.name=-",
	}
	ctx, cancel := context.WithTimeout(ctx, freshPatience)
	defer cancel()
	var lists errgroup.Group
	for _, resource := range resources {
		lists.Go(func() error {
			// Any other failure is the resource's own, and its watchers meet it too.
			if _, err := client.Resource(resource).List(ctx, fresh); apierrors.IsTimeout(err) || err != nil && ctx.Err() != nil {
				return fmt.Errorf("the cache of %s lags behind the store: %w", resource.GroupResource(), err)
			}
			return nil
		})
	}
	return lists.Wait()
}

// storedResources leaves out those whose versions are not the store's: the computed ones, and other servers'.
func (r *replica) storedResources(ctx context.Context, config *rest.Config) ([]schema.GroupVersionResource, error) {
	elsewhere, err := aggregatedGroups(ctx, config)
	if err != nil {
		return nil, err
	}
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	lists, err := client.ServerPreferredResourcesWithContext(ctx)
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return nil, fmt.Errorf("discover the hub's kinds: %w", err)
	}
	all, err := discovery.GroupVersionResources(discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"watch"}}, lists))
	var stored []schema.GroupVersionResource
	computed := r.storage()
	for resource := range all {
		if !elsewhere[resource.Group] && !includes(computed, resource) {
			stored = append(stored, resource)
		}
	}
	return stored, err
}

func aggregatedGroups(ctx context.Context, config *rest.Config) (map[string]bool, error) {
	client, err := aggregator.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	list, err := client.APIServices().List(ctx, metav1.ListOptions{LabelSelector: atoll.OnHubLabel})
	if err != nil {
		return nil, fmt.Errorf("list the APIServices: %w", err)
	}
	groups := map[string]bool{}
	for _, service := range list.Items {
		groups[service.Spec.Group] = groups[service.Spec.Group] || service.Spec.Service != nil
	}
	return groups, nil
}
