package controlplane

import (
	"context"
	"net"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apiserver"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/server/options/encryptionconfig"
	"k8s.io/apiserver/pkg/util/webhook"
	aggregatorscheme "k8s.io/kube-aggregator/pkg/apiserver/scheme"
	"k8s.io/kubernetes/cmd/kube-apiserver/app"
	"k8s.io/kubernetes/cmd/kube-apiserver/app/options"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	kubeapis "k8s.io/kubernetes/pkg/controlplane"
	"k8s.io/kubernetes/pkg/controlplane/apiserver"
)

// newAPIServer assembles kube-apiserver and returns the function that runs it.
func (p *Plane) newAPIServer(ctx context.Context, config Config, listener net.Listener) (func(context.Context) error, error) {
	opts, err := p.options(ctx, config, listener)
	if err != nil {
		return nil, err
	}
	chain, err := p.configure(opts, config.Hooks)
	if err != nil {
		return nil, err
	}
	completed, err := chain.Complete()
	if err != nil {
		return nil, err
	}
	return p.link(completed, config.Hooks)
}

// configure describes the three servers in a kube-apiserver: for built-in kinds, CRDs and aggregation.
func (p *Plane) configure(opts options.CompletedOptions, hooks Hooks) (*app.Config, error) {
	schemes := []*runtime.Scheme{legacyscheme.Scheme, apiextensions.Scheme, aggregatorscheme.Scheme}
	if hooks.Scheme != nil {
		schemes = append(schemes, hooks.Scheme)
	}
	generic, informers, storage, err := apiserver.BuildGenericConfig(
		opts.CompletedOptions, schemes, kubeapis.DefaultAPIResourceConfigSource(), hooks.definitions, nil)
	if err != nil {
		return nil, err
	}
	p.authorizer = generic.Authorization.Authorizer
	generic.EffectiveVersion = linkedVersion{generic.EffectiveVersion}
	generic.Authentication.Authenticator = p.authenticator(generic.Authentication.Authenticator)
	if err := replaceLoopbackCertificate(generic); err != nil {
		return nil, err
	}
	secret := append([]schema.GroupResource{{Resource: "secrets"}}, hooks.Encrypted...)
	if generic.AuditBackend != nil {
		generic.AuditBackend = discreet{generic.AuditBackend, secret}
	}
	encrypted := encryptionconfig.StaticTransformers{}
	for _, resource := range secret {
		encrypted[resource] = encryption{p.keys}
	}
	generic.ResourceTransformers = encrypted
	generic.RESTOptionsGetter = opts.Etcd.CreateRESTOptionsGetter(storage, generic.ResourceTransformers)

	kube, services, initializers, err := app.CreateKubeAPIServerConfig(opts, generic, informers, storage)
	if err != nil {
		return nil, err
	}
	hooks.extend(generic)

	proxy := kube.ControlPlane.ProxyTransport
	credentials := webhook.NewDefaultAuthenticationInfoResolverWrapper(proxy, nil, generic.LoopbackClientConfig, generic.TracerProvider)
	crds, err := apiserver.CreateAPIExtensionsConfig(*generic, informers, initializers, opts.CompletedOptions, opts.MasterCount, services, credentials)
	if err != nil {
		return nil, err
	}
	front, err := apiserver.CreateAggregatorConfig(*generic, opts.CompletedOptions, informers, services, proxy, nil, initializers)
	if err != nil {
		return nil, err
	}
	return &app.Config{Options: opts, KubeAPIs: kube, ApiExtensions: crds, Aggregator: front}, hastenRoles(generic)
}
