package member

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"

	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/internal/election"
	"atoll.dev/atoll/internal/mirror"
)

const userAgent = "atoll"

var errRedirect = errors.New("it answered with a redirect, which the hub does not follow")

// Conn is a way to call one member. It shares its connections with no other, and has no rate
// limit and no compression. Once it is closed or replaced, calls through it fail, open ones included.
type Conn struct {
	// Config makes clients that share HTTP's connections.
	Config *rest.Config
	// HTTP adds the credential to each request that has none. It can upgrade to WebSocket and SPDY.
	HTTP *http.Client
	// URL is the member's API server.
	URL *url.URL

	close context.CancelFunc
	// dropped is raised when a connection ends, which is the first sign of a member going down.
	dropped signal
}

// Client reads and writes objects of any kind through the Conn.
func (c *Conn) Client() mirror.Client {
	return mirror.Client{HTTP: c.HTTP, URL: c.URL, Untrusted: true}
}

// Dial returns a Conn, which lasts until ctx ends, to the member that a Cluster and its Secret describe.
// It checks neither the member's health nor its identity, as a Fleet does.
func Dial(ctx context.Context, c *cluster.Cluster, secret *corev1.Secret) (*Conn, error) {
	e, err := newEndpoint(&c.Spec, secret)
	if err != nil {
		return nil, err
	}
	return e.dial(ctx)
}

func (e endpoint) dial(ctx context.Context) (*Conn, error) {
	c := &Conn{dropped: newSignal()}
	own, err := e.transport()
	if err != nil {
		return nil, err
	}
	guests, err := e.transport("http/1.1")
	if err != nil {
		return nil, err
	}
	server, open := e.server, (&net.Dialer{Timeout: 10 * time.Second}).DialContext
	if e.agent != nil {
		server, open, own.Proxy, guests.Proxy = e.agent.url(), e.agent.dial, nil, nil
	}
	if c.URL, err = url.Parse(server); err != nil {
		return nil, errors.New("spec.apiEndpoint is not a URL")
	}
	c.Config = &rest.Config{
		Host:           server,
		BearerToken:    e.token,
		Transport:      election.Guard(noRedirects{lanes{own, guests}}),
		UserAgent:      userAgent,
		QPS:            -1,
		WarningHandler: rest.NoWarnings{},
	}
	if c.HTTP, err = rest.HTTPClientFor(c.Config); err != nil {
		return nil, fmt.Errorf("making a client: %w", err)
	}
	ctx, c.close = context.WithCancel(ctx)
	own.DialContext, guests.DialContext = dialer(ctx, open, c.dropped.raise), dialer(ctx, open, func() {})
	return c, nil
}

// transport speaks the given protocols, or by default the best that the member does.
func (e endpoint) transport(protocols ...string) (*http.Transport, error) {
	tlsConfig, err := rest.TLSConfigFor(&rest.Config{TLSClientConfig: rest.TLSClientConfig{
		CAData: []byte(e.ca), ServerName: e.serverName, Insecure: e.insecure, NextProtos: protocols,
	}})
	if err != nil {
		return nil, fmt.Errorf("reading caBundle: %w", err)
	}
	t := &http.Transport{
		TLSClientConfig:        tlsConfig,
		DisableCompression:     true,
		MaxIdleConnsPerHost:    32,
		MaxResponseHeaderBytes: 1 << 20,
	}
	if e.proxy != "" {
		proxy, err := url.Parse(e.proxy)
		if err != nil {
			return nil, errors.New("spec.proxyURL is not a URL") // The cause would quote any password in it.
		}
		header, _ := url.ParseQuery(e.proxyHeader) // It was encoded here.
		t.Proxy, t.ProxyConnectHeader = http.ProxyURL(proxy), http.Header(header)
	}
	return utilnet.SetTransportDefaults(t), nil
}

// dialer opens connections that end with life, and calls closed for each that ends.
func dialer(life context.Context, open utilnet.DialFunc, closed func()) utilnet.DialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		if life.Err() != nil {
			return nil, net.ErrClosed
		}
		conn, err := open(ctx, network, address)
		if err != nil {
			return nil, err
		}
		forget := context.AfterFunc(life, func() { _ = conn.Close() })
		return &watchedConn{Conn: conn, closed: func() { forget(); closed() }}, nil
	}
}

type watchedConn struct {
	net.Conn
	closed func()
}

func (c *watchedConn) Close() error {
	c.closed()
	return c.Conn.Close()
}

// lanes gives each request that is made for a caller a connection to itself. HTTP/2 cannot be upgraded,
// and callers that stop reading would use up the window that the hub's own requests need.
type lanes struct{ own, guests http.RoundTripper }

func (l lanes) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Header.Get("Upgrade") != "" || req.Header.Get(authenticationv1.ImpersonateUserHeader) != "" {
		return l.guests.RoundTrip(req)
	}
	return l.own.RoundTrip(req)
}

// noRedirects keeps a member from steering the hub's requests, and the token on them, elsewhere.
type noRedirects struct{ next http.RoundTripper }

func (t noRedirects) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := t.next.RoundTrip(req)
	if err == nil && resp.StatusCode/100 == 3 && resp.StatusCode != http.StatusNotModified {
		_ = resp.Body.Close()
		return nil, errRedirect
	}
	return resp, err
}

// limited returns a configuration whose clients read at most limit bytes of any one response.
func (c *Conn) limited(limit int64) *rest.Config {
	config := rest.CopyConfig(c.Config)
	config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	config.Transport = limitBodies{config.Transport, limit}
	return config
}

type limitBodies struct {
	next  http.RoundTripper
	limit int64
}

func (t limitBodies) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := t.next.RoundTrip(req)
	if err == nil {
		resp.Body = limitedBody{http.MaxBytesReader(nil, resp.Body, t.limit)}
	}
	return resp, err
}

// limitedBody names its limit, where the library would blame the request.
type limitedBody struct{ io.ReadCloser }

func (b limitedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if over, ok := errors.AsType[*http.MaxBytesError](err); ok {
		err = fmt.Errorf("its answer is over the limit of %d KiB", over.Limit>>10)
	}
	return n, err
}
