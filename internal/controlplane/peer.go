package controlplane

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"time"

	"k8s.io/apiserver/pkg/authentication/user"

	"atoll.dev/atoll/internal/keyring"
)

// PeerUser is the name under which one replica calls another, with every right. No user is issued a certificate for it.
const PeerUser = "system:atoll:replica"

// newPeer returns a replica's way to the others, for as long as one certificate is in use.
// The API server checks a certificate at each request, so connections must not outlast theirs.
func newPeer(keys *keyring.Keyring) (*http.Transport, error) {
	pair, err := keys.IssueClient(PeerUser, user.SystemPrivilegedGroup)
	if err != nil {
		return nil, err
	}
	own, err := tls.X509KeyPair(pair.Certificate, pair.Key)
	if err != nil {
		return nil, err
	}
	config := &tls.Config{
		MinVersion:           tls.VersionTLS13,
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &own, nil },
		InsecureSkipVerify:   true, //nolint:gosec // The authority vouches for no server but a replica, so only the host name goes unchecked.
		VerifyConnection:     func(s tls.ConnectionState) error { return verify(keys, s.PeerCertificates, x509.ExtKeyUsageServerAuth) },
	}
	return &http.Transport{
		TLSClientConfig: config, DialContext: (&net.Dialer{Timeout: 5 * time.Second}).DialContext, TLSHandshakeTimeout: 5 * time.Second,
		DisableCompression: true, MaxIdleConnsPerHost: 32, IdleConnTimeout: 90 * time.Second,
	}, nil
}

func verify(keys *keyring.Keyring, chain []*x509.Certificate, usage x509.ExtKeyUsage) error {
	options := x509.VerifyOptions{Intermediates: x509.NewCertPool(), KeyUsages: []x509.ExtKeyUsage{usage}}
	options.Roots, _ = keys.Trusted()
	for _, link := range chain[1:] {
		options.Intermediates.AddCert(link)
	}
	_, err := chain[0].Verify(options)
	return err
}

// PeerTransport calls other replicas as PeerUser, over HTTP/1.1, for as long as the plane runs.
func (p *Plane) PeerTransport() http.RoundTripper { return peerTransport{p.certificates} }

type peerTransport struct{ *certificates }

func (t peerTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	return t.current.Load().peer.RoundTrip(r)
}

// IsPeer reports whether a request comes from a replica. It serves where authentication has not run yet.
func (p *Plane) IsPeer(r *http.Request) bool {
	return r.TLS != nil && len(r.TLS.PeerCertificates) > 0 && r.TLS.PeerCertificates[0].Subject.CommonName == PeerUser &&
		verify(p.keys, r.TLS.PeerCertificates, x509.ExtKeyUsageClientAuth) == nil
}
