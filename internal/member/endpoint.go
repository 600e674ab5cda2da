package member

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	corev1 "k8s.io/api/core/v1"
	certutil "k8s.io/client-go/util/cert"

	"atoll.dev/atoll/api/karmada/cluster"
)

// Atoll's additions to a credential Secret.
const (
	// ServerNameKey holds the name to expect in the member's certificate, if not the endpoint's host.
	ServerNameKey = "tlsServerName"
	// JoinedLabel, set to "true", marks a Secret that atoll join made. The hub renews its token.
	JoinedLabel = "atoll.dev/joined"
)

// endpoint is all that it takes to call a member. Equal endpoints can share a connection.
type endpoint struct {
	address
	// proxyHeader is encoded as a URL query, which makes it comparable.
	proxyHeader           string
	token, ca, serverName string
	insecure              bool
	// agent, if set, takes the place of all the above, and server only names it.
	agent *agent
}

// address is where a member answers.
type address struct{ server, proxy string }

func addressOf(spec *cluster.Spec) address {
	return address{server: strings.TrimSuffix(spec.APIEndpoint, "/"), proxy: spec.ProxyURL}
}

// newEndpoint joins a Cluster's spec with the Secret that it names, which is nil if missing.
func newEndpoint(spec *cluster.Spec, secret *corev1.Secret) (endpoint, error) {
	if spec.APIEndpoint == "" || spec.SecretRef == nil {
		return endpoint{}, errors.New("the hub cannot call the member without spec.apiEndpoint and spec.secretRef; set both")
	}
	name := spec.SecretRef.Namespace + "/" + spec.SecretRef.Name
	if secret == nil {
		return endpoint{}, fmt.Errorf("the Secret %s does not exist; create it with the keys token and caBundle, or run atoll join again", name)
	}
	header := url.Values{}
	for key, values := range spec.ProxyHeader {
		header[key] = strings.Split(values, ",")
	}
	e := endpoint{
		address:     addressOf(spec),
		proxyHeader: header.Encode(),
		token:       tokenIn(secret),
		serverName:  strings.TrimSpace(string(secret.Data[ServerNameKey])),
		insecure:    spec.InsecureSkipTLSVerification,
	}
	if e.token == "" {
		return endpoint{}, fmt.Errorf("the Secret %s has no bearer token under the key token; put one there, or run atoll join again", name)
	}
	if ca := secret.Data[cluster.SecretCAKey]; len(ca) > 0 && !e.insecure {
		if _, err := certutil.ParseCertsPEM(ca); err != nil {
			return endpoint{}, fmt.Errorf("the Secret %s has no PEM certificate under the key caBundle; put the member's there, or run atoll join again", name)
		}
		e.ca = string(ca)
	}
	return e, nil
}
