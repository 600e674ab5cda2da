package controlplane

import (
	"errors"
	"slices"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
	"k8s.io/apiserver/pkg/server/healthz"
	"k8s.io/client-go/rest"

	"atoll.dev/atoll/internal/keyring"
)

// replaceLoopbackCertificate gives the API server a certificate for calling itself that never expires.
// Kubernetes' own lasts three years, after which it asks to be restarted, and has no setting.
func replaceLoopbackCertificate(config *genericapiserver.Config) error {
	const name = genericapiserver.LoopbackClientServerNameOverride
	pair, err := keyring.SelfSigned(name)
	if err != nil {
		return err
	}
	// One client exists already, and has sent nothing yet. It shares its transport with any of the same configuration.
	shared, err := rest.TransportFor(config.LoopbackClientConfig)
	if err != nil {
		return err
	}
	trust, err := utilnet.TLSClientConfig(shared)
	if err != nil {
		return err
	}
	if trust == nil || !trust.RootCAs.AppendCertsFromPEM(pair.Certificate) {
		return errors.New("the loopback client does not take a certificate")
	}
	config.LoopbackClientConfig.CAData = pair.Certificate

	expiry := func(check healthz.HealthChecker) bool { return check.Name() == "loopback-serving-certificate" }
	config.HealthzChecks, config.LivezChecks = slices.DeleteFunc(config.HealthzChecks, expiry), slices.DeleteFunc(config.LivezChecks, expiry)
	config.SecureServing.SNICerts[0], err = dynamiccertificates.NewStaticSNICertKeyContent("loopback", pair.Certificate, pair.Key, name)
	return err
}
