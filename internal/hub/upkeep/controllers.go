// Package upkeep runs those of Kubernetes' controllers that a store of templates needs. None of them starts a Pod.
package upkeep

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/quota/v1/generic"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/kubernetes/pkg/controller"
	"k8s.io/kubernetes/pkg/controller/clusterroleaggregation"
	"k8s.io/kubernetes/pkg/controller/garbagecollector"
	"k8s.io/kubernetes/pkg/controller/namespace"
	"k8s.io/kubernetes/pkg/controller/resourcequota"
	"k8s.io/kubernetes/pkg/controller/ttlafterfinished"
	quotainstall "k8s.io/kubernetes/pkg/quota/v1/install"
)

// User is the name that the controllers act under.
const User = user.KubeControllerManager

// The periods are kube-controller-manager's defaults.
const (
	workers         = 5
	discoveryPeriod = 30 * time.Second
	resyncPeriod    = 5 * time.Minute
)

type controllers struct {
	client    kubernetes.Interface
	metadata  metadata.Interface
	informers sharedInformers
	// started is closed once the informers run.
	started chan struct{}
	loops   []func()
}

// Start runs the controllers, as tasks, until ctx ends.
func Start(ctx context.Context, config *rest.Config, tasks *sync.WaitGroup) (err error) {
	c := &controllers{started: make(chan struct{})}
	if c.client, err = kubernetes.NewForConfig(config); err != nil {
		return err
	}
	if c.metadata, err = metadata.NewForConfig(config); err != nil {
		return err
	}
	c.informers = newSharedInformers(c.client, c.metadata)

	c.addNamespaces(ctx)
	c.addRoleAggregation(ctx)
	c.addJobExpiry(ctx)
	if err := c.addQuotas(ctx); err != nil {
		return err
	}
	if err := c.addGarbageCollector(ctx); err != nil {
		return err
	}

	c.informers.Start(ctx.Done())
	close(c.started)
	for _, loop := range c.loops {
		tasks.Go(loop)
	}
	return nil
}

func (c *controllers) addNamespaces(ctx context.Context) {
	namespaces := namespace.NewNamespaceController(ctx, c.client, c.metadata, c.client.Discovery().ServerPreferredNamespacedResources,
		c.informers.whole.Core().V1().Namespaces(), resyncPeriod, corev1.FinalizerKubernetes)
	c.loops = append(c.loops, func() { namespaces.Run(ctx, workers) })
}

func (c *controllers) addRoleAggregation(ctx context.Context) {
	roles := clusterroleaggregation.NewClusterRoleAggregation(c.informers.whole.Rbac().V1().ClusterRoles(), c.client.RbacV1())
	c.loops = append(c.loops, func() { roles.Run(ctx, 1) })
}

// addJobExpiry honours ttlSecondsAfterFinished, which members are not sent.
func (c *controllers) addJobExpiry(ctx context.Context) {
	expiry := ttlafterfinished.New(ctx, c.informers.whole.Batch().V1().Jobs(), c.client)
	c.loops = append(c.loops, func() { expiry.Run(ctx, workers) })
}

func (c *controllers) addQuotas(ctx context.Context) error {
	config, err := quotainstall.NewQuotaConfigurationForControllers(generic.ListerFuncForResourceFunc(c.informers.ForResource), c.informers.whole)
	if err != nil {
		return err
	}
	discover := c.client.Discovery().ServerPreferredNamespacedResources
	quotas, err := resourcequota.NewController(ctx, &resourcequota.ControllerOptions{
		QuotaClient:               c.client.CoreV1(),
		ResourceQuotaInformer:     c.informers.onHub.Core().V1().ResourceQuotas(),
		ResyncPeriod:              controller.StaticResyncPeriodFunc(resyncPeriod),
		Registry:                  generic.NewRegistry(config.Evaluators()),
		DiscoveryFunc:             discover,
		IgnoredResourcesFunc:      config.IgnoredResources,
		InformersStarted:          c.started,
		InformerFactory:           c.informers,
		ReplenishmentResyncPeriod: controller.NoResyncPeriodFunc,
		UpdateFilter:              quotainstall.DefaultUpdateFilter(),
	})
	if err != nil {
		return err
	}
	c.loops = append(c.loops, func() { quotas.Run(ctx, workers) }, func() { quotas.Sync(ctx, discover, discoveryPeriod) })
	return nil
}

func (c *controllers) addGarbageCollector(ctx context.Context) error {
	mapper := restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(c.client.Discovery()))
	collector, err := garbagecollector.NewGarbageCollector(ctx, c.client, c.metadata, mapper,
		garbagecollector.DefaultIgnoredResources(), c.informers, c.started)
	if err != nil {
		return err
	}
	c.loops = append(c.loops,
		func() { collector.Run(ctx, workers, discoveryPeriod) },
		func() { collector.Sync(ctx, c.client.Discovery(), discoveryPeriod) })
	return nil
}
