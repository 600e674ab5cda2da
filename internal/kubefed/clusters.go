package kubefed

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/api/kubefed/core"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
)

const (
	workers    = 4
	retryDelay = 2 * time.Second
)

// Clusters keeps a Cluster and its credential for each KubeFedCluster. Its watches only say
// when to look: each step acts on direct reads, which are few.
type Clusters struct {
	Client client.Client
	// Namespace is the one whose KubeFedClusters count.
	Namespace string

	queue *queue.Queue
	// known holds the metadata of the KubeFedClusters in all namespaces.
	known cache.Store

	mu sync.Mutex
	// secrets has the name of the Secret that each KubeFedCluster was last read to name.
	secrets map[object.Key]string
}

// Run works until ctx ends.
func (c *Clusters) Run(ctx context.Context, hub *rest.Config) error {
	watcher, err := metadata.NewForConfig(hub)
	if err != nil {
		return err
	}
	everywhere := metadatainformer.NewSharedInformerFactory(watcher, 0)
	here := metadatainformer.NewFilteredSharedInformerFactory(watcher, 0, c.Namespace, nil)
	kubeFedClusters := everywhere.ForResource(core.GroupVersion.WithResource("kubefedclusters")).Informer()
	c.queue, c.known, c.secrets = queue.New(), kubeFedClusters.GetStore(), map[object.Key]string{}

	var running sync.WaitGroup
	defer running.Wait()
	for informer, changed := range map[cache.SharedIndexInformer]func(cache.ObjectName){
		kubeFedClusters: c.wake,
		everywhere.ForResource(cluster.GroupVersion.WithResource("clusters")).Informer(): c.clusterChanged,
		here.ForResource(corev1.SchemeGroupVersion.WithResource("secrets")).Informer():   c.secretChanged,
	} {
		// Adding a handler fails only for an informer that has stopped.
		_, _ = informer.AddEventHandler(onAnyEvent(changed))
		running.Go(func() { informer.RunWithContext(ctx) })
	}
	c.queue.Run(ctx, workers, c.work)
	return nil
}

func onAnyEvent(changed func(cache.ObjectName)) cache.ResourceEventHandler {
	handle := func(obj any) {
		if name, err := cache.DeletionHandlingObjectToName(obj); err == nil {
			changed(name)
		}
	}
	return cache.ResourceEventHandlerFuncs{AddFunc: handle, UpdateFunc: func(_, obj any) { handle(obj) }, DeleteFunc: handle}
}

func (c *Clusters) wake(name cache.ObjectName) {
	c.queue.Add(queue.Routine, object.Key{Namespace: name.Namespace, Name: name.Name})
}

func (c *Clusters) clusterChanged(name cache.ObjectName) {
	name.Namespace = c.Namespace
	if _, exists, _ := c.known.GetByKey(name.String()); exists {
		c.wake(name)
	}
}

func (c *Clusters) secretChanged(changed cache.ObjectName) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, secret := range c.secrets {
		if secret == changed.Name {
			c.queue.Add(queue.Routine, key)
		}
	}
}

// follow must come before the Secret is read, so that no change to it is missed. An empty name follows none.
func (c *Clusters) follow(key object.Key, secret string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.secrets[key] = secret; secret == "" {
		delete(c.secrets, key)
	}
}

func (c *Clusters) work(ctx context.Context, key object.Key) time.Duration {
	var wanted core.KubeFedCluster
	err := c.Client.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: key.Name}, &wanted)
	switch c.follow(key, wanted.Spec.SecretRef.Name); {
	case apierrors.IsNotFound(err):
		return 0
	case err == nil && wanted.DeletionTimestamp != nil:
		err = c.unjoin(ctx, &wanted)
	case err == nil:
		err = c.join(ctx, &wanted)
	}
	if err == nil || ctx.Err() != nil {
		return 0
	}
	if !apierrors.IsConflict(err) {
		klog.FromContext(ctx).Error(err, "Cannot keep the Cluster of a KubeFedCluster", "name", key.Name)
	}
	return retryDelay
}
