package controlplane

import (
	"context"
	"net"
	"sync"
	"time"

	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apiserver/pkg/features"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/kubernetes/cmd/kube-apiserver/app/options"
	"k8s.io/kubernetes/pkg/controlplane/reconcilers"
	"k8s.io/kubernetes/pkg/kubeapiserver/authorizer/modes"
	"k8s.io/kubernetes/plugin/pkg/admission/serviceaccount"
)

// prepareProcess sets what Kubernetes keeps in globals.
var prepareProcess = sync.OnceValue(func() error {
	routeLogs()
	routeStoreClients()
	// These let API servers find each other, at the price of a write every few seconds.
	return utilfeature.DefaultMutableFeatureGate.SetFromMap(map[string]bool{
		string(features.APIServerIdentity):                   false,
		string(features.UnknownVersionInteroperabilityProxy): false,
	})
})

// options stands in for kube-apiserver's command line.
func (p *Plane) options(ctx context.Context, config Config, listener net.Listener) (options.CompletedOptions, error) {
	o := options.NewServerRunOptions()
	o.Etcd.StorageConfig.Transport = p.backend.transport
	o.AllowPrivileged = true
	o.ServiceClusterIPRanges = "10.96.0.0/12"
	// No Pod calls this server, so it needs no address on a network, nor a route to find one by.
	o.EndpointReconcilerType = string(reconcilers.NoneEndpointReconcilerType)
	o.GenericServerRunOptions.AdvertiseAddress = net.IPv4(127, 0, 0, 1)
	// Without these, an open watch holds up a stop for a minute.
	o.GenericServerRunOptions.ShutdownWatchTerminationGracePeriod = 200 * time.Millisecond
	o.GenericServerRunOptions.ShutdownSendRetryAfter = true
	if config.NoControllers {
		o.Admission.GenericAdmission.DisablePlugins = []string{serviceaccount.PluginName}
	}
	p.setAccess(o, config.Security)
	if err := setAudit(o.Audit, config); err != nil {
		return options.CompletedOptions{}, err
	}
	if config.Hooks.Options != nil {
		config.Hooks.Options(o)
	}

	// Complete makes a certificate of its own if it sees a port, so serving is set up after it.
	o.SecureServing.BindPort = 0
	completed, err := o.Complete(ctx)
	if err != nil {
		return completed, err
	}
	secure := completed.SecureServing
	secure.Listener, secure.BindPort = listener, listener.Addr().(*net.TCPAddr).Port
	secure.ServerCert.GeneratedCert = p.certificates
	return completed, utilerrors.NewAggregate(completed.Validate())
}

func (p *Plane) setAccess(o *options.ServerRunOptions, security Security) {
	o.Authorization.Modes = []string{modes.ModeRBAC}
	o.Authentication.Anonymous.Allow = false
	o.Authentication.AuthenticationConfigFile = security.AuthenticationConfig
	o.Authentication.ClientCert.CAContentProvider = p.certificates
	o.Authentication.ServiceAccounts.Issuers = []string{tokenIssuer}
	o.Authentication.ServiceAccounts.ExternalPublicKeysGetter = accountTokens{p.certificates}
	o.ServiceAccountIssuer = accountTokens{p.certificates}
}
