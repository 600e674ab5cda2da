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
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/storage"
	etcdfeature "k8s.io/apiserver/pkg/storage/feature"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	aggregator "k8s.io/kube-aggregator/pkg/client/clientset_generated/clientset/typed/apiregistration/v1"

	"atoll.dev/atoll/api/atoll"
)

const (
	// freshPatience is how long a new leader's caches may lag before it makes way for another.
	freshPatience = 10 * time.Second
	// fillPatience is how long it waits for one that is empty. That feeds no watcher, and
	// may never fill, as when a stored object cannot be read, which must not stop all delivery.
	fillPatience = 2 * time.Second
)

// awaitFresh returns once this replica's API server has told its watchers of all up to a revision.
// Were it behind the last leader's, the engine would put an older template over a newer copy.
func (r *replica) awaitFresh(ctx context.Context, config *rest.Config, revision int64) error {
	if !etcdfeature.DefaultFeatureSupportChecker.Supports(storage.RequestWatchProgress) {
		klog.FromContext(ctx).Info("This etcd cannot tell a new leader whether its caches are fresh; upgrade it to 3.5.13 or later")
		return nil
	}
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	resources, err := r.storedResources(ctx, config, client)
	if err != nil {
		return err
	}
	var lists errgroup.Group
	for _, resource := range resources {
		lists.Go(func() error { return awaitCache(ctx, client.RESTClient(), resource, revision) })
	}
	return lists.Wait()
}

func awaitCache(ctx context.Context, client rest.Interface, resource schema.GroupVersionResource, revision int64) error {
	root, began := "/apis", time.Now()
	if resource.Group == "" {
		root = "/api"
	}
	// Such a list is answered by the cache that feeds watches, and only once that has come so far.
	fresh := &metav1.ListOptions{
		ResourceVersion: strconv.FormatInt(revision, 10), ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan, FieldSelector: "metadata.name=-",
	}
	if err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, freshPatience, true, func(ctx context.Context) (bool, error) {
		err := client.Get().AbsPath(root, resource.Group, resource.Version, resource.Resource).
			SpecificallyVersionedParams(fresh, metav1.ParameterCodec, metav1.SchemeGroupVersion).MaxRetries(0).Do(ctx).Error()
		if apierrors.IsTooManyRequests(err) {
			return time.Since(began) > fillPatience, nil
		}
		// Any other failure is the resource's own, and its watchers meet it too.
		return err == nil || !apierrors.IsTimeout(err) && ctx.Err() == nil, nil
	}); err != nil {
		return fmt.Errorf("the cache of %s lags behind the store: %w", resource.GroupResource(), err)
	}
	return nil
}

// storedResources leaves out those whose versions are not the store's: the computed ones, and other servers'.
func (r *replica) storedResources(ctx context.Context, config *rest.Config, client *discovery.DiscoveryClient) ([]schema.GroupVersionResource, error) {
	elsewhere, err := aggregatedGroups(ctx, config)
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
