package controlplane

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/filters"
	genericapiserver "k8s.io/apiserver/pkg/server"
	genericoptions "k8s.io/apiserver/pkg/server/options"
	"k8s.io/apiserver/pkg/util/notfoundhandler"
	"k8s.io/client-go/kubernetes"
	"k8s.io/kubernetes/cmd/kube-apiserver/app"
	kubeapis "k8s.io/kubernetes/pkg/controlplane"
	"k8s.io/kubernetes/pkg/controlplane/apiserver"

	"atoll.dev/atoll/internal/controlplane/openapi"
)

// link builds the three servers, each handing what it does not serve to the one before. It returns the function that runs them.
func (p *Plane) link(config app.CompletedConfig, hooks Hooks) (func(context.Context) error, error) {
	generic := config.KubeAPIs.ControlPlane.Generic
	openapi.Prepare(generic.OpenAPIConfig, generic.OpenAPIV3Config)
	notFound := notfoundhandler.New(generic.Serializer, filters.NoMuxAndDiscoveryIncompleteKey)
	crds, err := config.ApiExtensions.New(genericapiserver.NewEmptyDelegateWithCustomHandler(notFound))
	if err != nil {
		return nil, err
	}
	definitions := crds.Informers.Apiextensions().V1().CustomResourceDefinitions()
	if hooks.ServedCRD != nil {
		if err := definitions.Informer().SetTransform(hooks.ServedCRD); err != nil {
			return nil, err
		}
	}
	generic.SkipOpenAPIInstallation = true
	server, err := newBuiltinServer(config.KubeAPIs, crds.GenericAPIServer, hooks)
	if err != nil {
		return nil, err
	}
	openapi.ServeV2(server, generic.OpenAPIConfig)
	openapi.ServeV3(server, *generic.OpenAPIV3Config, definitions.Lister())
	if hooks.Install != nil {
		etcd := config.Options.Etcd
		storage := &genericoptions.SimpleStorageFactory{StorageConfig: etcd.StorageConfig}
		storage.StorageConfig.StorageObjectCountTracker = generic.StorageObjectCountTracker
		if err := hooks.Install(server, etcd.CreateRESTOptionsGetter(storage, generic.ResourceTransformers)); err != nil {
			return nil, err
		}
	}
	front, err := apiserver.CreateAggregatorServer(config.Aggregator, server, definitions, true, priorities(server))
	if err != nil {
		return nil, err
	}
	p.handler, p.loopback = front.GenericAPIServer.Handler, generic.LoopbackClientConfig
	prepared, err := front.PrepareRun()
	crds.GenericAPIServer.OpenAPIV3VersionedService = nil // or it would start the controller that ServeV3 stands in for
	openapi.Release(generic.OpenAPIV3Config)
	return prepared.Run, err
}

func newBuiltinServer(config kubeapis.CompletedConfig, next genericapiserver.DelegationTarget, hooks Hooks) (*genericapiserver.GenericAPIServer, error) {
	if hooks.Builtin == nil {
		instance, err := config.New(next)
		if err != nil {
			return nil, err
		}
		return instance.ControlPlane.GenericAPIServer, nil
	}
	server, err := config.ControlPlane.New(apiserver.KubeAPIServer, next)
	if err != nil {
		return nil, err
	}
	client, err := kubernetes.NewForConfig(server.GenericAPIServer.LoopbackClientConfig)
	if err != nil {
		return nil, err
	}
	groups, err := config.StorageProviders(client)
	if err != nil {
		return nil, err
	}
	for i, group := range groups {
		groups[i] = hooks.Builtin(group)
	}
	return server.GenericAPIServer, server.InstallAPIs(groups...)
}

// priorities ranks every served group version for discovery, which leaves out any that has no rank.
// Those that Kubernetes exports no rank for come before all CRDs, newest version first.
func priorities(server *genericapiserver.GenericAPIServer) map[schema.GroupVersion]apiserver.APIServicePriority {
	ranks := apiserver.DefaultGenericAPIServicePriorities()
	for _, path := range server.ListedPaths() {
		name, isAPI := strings.CutPrefix(path, "/apis/")
		group, version, isVersion := strings.Cut(name, "/")
		gv := schema.GroupVersion{Group: group, Version: version}
		if _, ranked := ranks[gv]; isAPI && isVersion && !ranked {
			ranks[gv] = apiserver.APIServicePriority{Group: 17400, Version: 15}
		}
	}
	return ranks
}
