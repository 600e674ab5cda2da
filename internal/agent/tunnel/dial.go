package tunnel

import (
	"context"
	"crypto"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/yamux"

	"atoll.dev/atoll/internal/agent/invite"
	"atoll.dev/atoll/internal/phrase"
)

const (
	dialTimeout = 20 * time.Second
	// certificateLife is short, since each connection gets a new certificate.
	certificateLife = time.Hour
)

// The failures that trying again does not mend.
var (
	// ErrRefused is the hub's own word that the agent is not a member.
	ErrRefused = errors.New("the hub refuses this agent")
	// ErrImpostor is a server that is not the token's hub. It has been told nothing.
	ErrImpostor = errors.New("the server there is not the hub that issued the token; correct the address with --hub, or get a new token")
)

// Dial connects the agent of the given member, by way of HTTPS_PROXY if that is set.
// It gives up on an address that takes longer than patience to connect, or to shake hands.
func Dial(ctx context.Context, token invite.Token, member string, key crypto.Signer, patience time.Duration) (*Session, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	request, err := newCall(ctx, strings.TrimRight(token.Hub, "/")+Path)
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, http.Header{nameHeader: {token.Name}, memberHeader: {member}, secretHeader: {token.Secret}})
	var pin string
	transport := newTransport(request, token.Name, key, patience, func(s tls.ConnectionState) (err error) {
		if pin, err = invite.Verify(s.PeerCertificates, token.Pin, time.Now()); err != nil {
			return fmt.Errorf("%w (%w)", ErrImpostor, err)
		}
		return nil
	})
	defer transport.CloseIdleConnections()
	conn, header, err := upgrade(transport, request)
	if err != nil {
		return nil, err
	}
	s := newSession(conn, yamux.Server, agentSide)
	s.Pin = pin
	s.Restore, _ = strconv.ParseInt(header.Get(restoreHeader), 10, 64) // A hub that does not say counts as never restored.
	return s, nil
}

func newCall(ctx context.Context, url string) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err == nil {
		request.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {protocol}}
	}
	return request, err
}

func upgrade(transport http.RoundTripper, request *http.Request) (io.ReadWriteCloser, http.Header, error) {
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, nil, err
	}
	if conn, ok := response.Body.(io.ReadWriteCloser); ok && response.StatusCode == http.StatusSwitchingProtocols {
		return conn, response.Header, nil
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(response.Body, 1<<10)) // Whatever arrived is the explanation.
	why := phrase.Quote(strings.TrimSpace(string(text)))
	if response.StatusCode == http.StatusForbidden {
		return nil, nil, fmt.Errorf("%w: %s", ErrRefused, why)
	}
	return nil, nil, fmt.Errorf("the hub answered %d: %s", response.StatusCode, why)
}

func newTransport(request *http.Request, name string, key crypto.Signer, patience time.Duration, verify func(tls.ConnectionState) error) *http.Transport {
	dialer := &net.Dialer{Timeout: patience}
	t := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: dialer.DialContext, TLSHandshakeTimeout: patience,
		TLSClientConfig: &tls.Config{
			MinVersion:           tls.VersionTLS13,
			InsecureSkipVerify:   true, //nolint:gosec // The pin is checked instead.
			VerifyConnection:     verify,
			GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return certify(name, key) },
		},
	}
	// A proxy that speaks TLS is known by the system's authorities, and not by the pin.
	if proxy, err := t.Proxy(request); err == nil && proxy != nil && proxy.Scheme == "https" {
		t.DialTLSContext = (&tls.Dialer{NetDialer: dialer}).DialContext
	}
	return t
}

// certify makes the agent's certificate. The hub's authority has not signed it, so it opens no door to the hub's API.
func certify(name string, key crypto.Signer) (*tls.Certificate, error) {
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotBefore: time.Now(), NotAfter: time.Now().Add(certificateLife),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}
