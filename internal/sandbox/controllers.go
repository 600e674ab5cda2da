package sandbox

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/scale"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/controller-manager/pkg/informerfactory"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/controller/certificates/rootcacertpublisher"
	"k8s.io/kubernetes/pkg/controller/clusterroleaggregation"
	"k8s.io/kubernetes/pkg/controller/cronjob"
	"k8s.io/kubernetes/pkg/controller/daemon"
	"k8s.io/kubernetes/pkg/controller/deployment"
	"k8s.io/kubernetes/pkg/controller/disruption"
	"k8s.io/kubernetes/pkg/controller/endpointslice"
	"k8s.io/kubernetes/pkg/controller/garbagecollector"
	"k8s.io/kubernetes/pkg/controller/job"
	"k8s.io/kubernetes/pkg/controller/namespace"
	"k8s.io/kubernetes/pkg/controller/replicaset"
	accounts "k8s.io/kubernetes/pkg/controller/serviceaccount"
	"k8s.io/kubernetes/pkg/controller/statefulset"
	"k8s.io/kubernetes/pkg/controller/ttlafterfinished"
	"k8s.io/kubernetes/pkg/serviceaccount"

	"atoll.dev/atoll/internal/keyring"
)

// These are kube-controller-manager's defaults.
const (
	endpointsPerSlice = 100
	namespaceResync   = 5 * time.Minute
	discoveryResync   = 30 * time.Second
)

// addControllers builds the controllers one by one, since importing
// kube-controller-manager would link all the others and their volume plugins too.
func (m *manager) addControllers(ctx context.Context, keys *keyring.Keyring) error {
	// The garbage collector resets the mapper whenever discovery changes.
	mapper := restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(m.client.Discovery()))
	return errors.Join(
		m.addApps(ctx),
		m.addBatch(ctx),
		m.addAvailability(ctx, mapper),
		m.addAccess(ctx, keys),
		m.addCleanup(ctx, mapper),
	)
}

// built adds what a controller's constructor returned, or passes on its error.
func (m *manager) built(c controller, err error) error {
	if err == nil {
		m.addController(c)
	}
	return err
}

func (m *manager) addApps(ctx context.Context) error {
	apps, core := m.informers.Apps().V1(), m.informers.Core().V1()
	m.addController(replicaset.NewReplicaSetController(ctx, apps.ReplicaSets(), core.Pods(), m.client, replicaset.BurstReplicas))
	m.addController(statefulset.NewStatefulSetController(ctx,
		core.Pods(), apps.StatefulSets(), core.PersistentVolumeClaims(), apps.ControllerRevisions(), m.client))
	return errors.Join(
		m.built(deployment.NewDeploymentController(ctx, apps.Deployments(), apps.ReplicaSets(), core.Pods(), m.client)),
		m.built(daemon.NewDaemonSetsController(ctx, apps.DaemonSets(), apps.ControllerRevisions(), core.Pods(), core.Nodes(),
			m.client, flowcontrol.NewBackOff(time.Second, 15*time.Minute))),
	)
}

func (m *manager) addBatch(ctx context.Context) error {
	batch := m.informers.Batch().V1()
	m.addController(ttlafterfinished.New(ctx, batch.Jobs(), m.client))
	return errors.Join(
		m.built(job.NewController(ctx, m.client, m.informers.Core().V1().Pods(), batch.Jobs(), nil, nil)),
		m.built(cronjob.NewControllerV2(ctx, batch.Jobs(), batch.CronJobs(), m.client)),
	)
}

func (m *manager) addAvailability(ctx context.Context, mapper *restmapper.DeferredDiscoveryRESTMapper) error {
	apps, core, discovery := m.informers.Apps().V1(), m.informers.Core().V1(), m.client.Discovery()
	m.addController(endpointslice.NewController(ctx, core.Pods(), core.Services(), core.Nodes(),
		m.informers.Discovery().V1().EndpointSlices(), endpointsPerSlice, m.client, 0))

	scales, err := scale.NewForConfig(dynamic.ConfigFor(m.config), mapper,
		dynamic.LegacyAPIPathResolverFunc, scale.NewDiscoveryScaleKindResolver(discovery))
	if err != nil {
		return err
	}
	m.addController(disruption.NewDisruptionController(ctx, core.Pods(), m.informers.Policy().V1().PodDisruptionBudgets(),
		core.ReplicationControllers(), apps.ReplicaSets(), apps.Deployments(), apps.StatefulSets(), m.client, mapper, scales, discovery))
	return nil
}

func (m *manager) addAccess(ctx context.Context, keys *keyring.Keyring) error {
	generator, err := serviceaccount.JWTTokenGenerator(serviceaccount.LegacyIssuer, keys.TokenKeys()[0])
	if err != nil {
		return err
	}
	core, logger := m.informers.Core().V1(), klog.FromContext(ctx)
	m.addController(clusterroleaggregation.NewClusterRoleAggregation(m.informers.Rbac().V1().ClusterRoles(), m.client.RbacV1()))
	return errors.Join(
		m.built(accounts.NewServiceAccountsController(logger, core.ServiceAccounts(), core.Namespaces(), m.client,
			accounts.DefaultServiceAccountsControllerOptions())),
		m.built(accounts.NewTokensController(logger, core.ServiceAccounts(), core.Secrets(), m.client,
			accounts.TokensControllerOptions{TokenGenerator: generator, RootCA: keys.AuthorityPEM()})),
		m.built(rootcacertpublisher.NewPublisher(core.ConfigMaps(), core.Namespaces(), m.client, keys.AuthorityPEM())),
	)
}

func (m *manager) addCleanup(ctx context.Context, mapper *restmapper.DeferredDiscoveryRESTMapper) error {
	discovery := m.client.Discovery()
	m.addController(namespace.NewNamespaceController(ctx, m.client, m.metadata, discovery.ServerPreferredNamespacedResources,
		m.informers.Core().V1().Namespaces(), namespaceResync, corev1.FinalizerKubernetes))

	collector, err := garbagecollector.NewGarbageCollector(ctx, m.client, m.metadata, mapper,
		garbagecollector.DefaultIgnoredResources(), informerfactory.NewInformerFactory(m.informers, m.metadataInformers), m.started)
	if err != nil {
		return err
	}
	m.add(func(ctx context.Context) { collector.Run(ctx, workers, discoveryResync) })
	m.add(func(ctx context.Context) { collector.Sync(ctx, discovery, discoveryResync) })
	return nil
}
