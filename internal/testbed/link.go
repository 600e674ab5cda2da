package testbed

import (
	"crypto/rand"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// A Link is the network between a hub and a member: a loopback proxy that
// a test can break, and that ends TLS so that it sees what the hub writes.
// If the member pulls, its agent's writes are seen, and what breaks is the way from the agent to the hub.
type Link struct {
	// Kubeconfig is the path of an administrator's kubeconfig that goes through the link.
	Kubeconfig string
	// URL and CA (in PEM) are what a Cluster made by hand needs.
	URL string
	CA  []byte

	server *httptest.Server
	// entrance is the server's listener, and gate the one that faults are on.
	entrance, gate *gate
	writes         writeLog
	// agentKubeconfig is like Kubeconfig, but its writes are seen.
	agentKubeconfig string
}

// Cut breaks the open connections and resets new ones, until Heal.
func (l *Link) Cut() { l.gate.set(cut) }

// Freeze makes the link accept connections and carry nothing, on old ones too, until Heal.
func (l *Link) Freeze() { l.gate.set(frozen) }

// Slow makes the link carry only so many bytes a second each way, on each connection, until Heal.
func (l *Link) Slow(bytesPerSecond int) { l.gate.speed.Store(int64(bytesPerSecond)) }

// Flap breaks each connection once it has carried so many more bytes, until Heal.
func (l *Link) Flap(afterBytes int) { l.gate.allowance.Store(int64(afterBytes)) }

// Heal ends Cut, Freeze, Slow and Flap.
func (l *Link) Heal() {
	l.Slow(0)
	l.Flap(0)
	l.gate.set(open)
}

// Carried returns how many bytes have crossed the link, both ways together.
func (l *Link) Carried() int64 { return l.gate.carried.Load() }

// DropConnections breaks the open connections, and with them every watch.
func (l *Link) DropConnections() { l.gate.drop() }

func (l *Link) close() {
	l.Cut()
	l.entrance.set(cut)
	l.server.Close()
}

var quiet = log.New(io.Discard, "", 0)

func newLink(member *server) (*Link, error) {
	config, err := clientcmd.BuildConfigFromFlags("", member.kubeconfig())
	if err != nil {
		return nil, err
	}
	asAdmin, err := proxyTo(config)
	if err != nil {
		return nil, err
	}
	asCaller, err := proxyTo(rest.AnonymousClientConfig(config))
	if err != nil {
		return nil, err
	}

	// A client certificate cannot cross the proxy, so the administrator shows it a token instead.
	adminToken, agentToken := rand.Text(), rand.Text()
	l := &Link{}
	l.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		if token != adminToken {
			l.writes.record(r)
		}
		if token != adminToken && token != agentToken {
			asCaller.ServeHTTP(w, r)
			return
		}
		r.Header.Del("Authorization")
		asAdmin.ServeHTTP(w, r)
	}))
	l.entrance = newGate(l.server.Listener)
	l.gate = l.entrance
	l.server.Listener, l.server.EnableHTTP2, l.server.Config.ErrorLog = l.gate, true, quiet
	l.server.StartTLS()
	l.URL = l.server.URL
	l.CA = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: l.server.Certificate().Raw})

	if l.Kubeconfig, err = l.writeKubeconfig(adminToken); err == nil {
		l.agentKubeconfig, err = l.writeKubeconfig(agentToken)
	}
	return l, err
}

// KubeconfigFor returns the path of a kubeconfig that goes through the link with one of the member's own tokens.
func (l *Link) KubeconfigFor(t testing.TB, token string) string {
	t.Helper()
	path, err := l.writeKubeconfig(token)
	must(t, err)
	return path
}

func (l *Link) writeKubeconfig(token string) (string, error) {
	path := filepath.Join(group.Dir, rand.Text()+".kubeconfig")
	return path, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"link": {Server: l.URL, CertificateAuthorityData: l.CA}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"link": {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{"link": {Cluster: "link", AuthInfo: "link"}},
		CurrentContext: "link",
	}, path)
}

func proxyTo(config *rest.Config) (http.Handler, error) {
	target, err := url.Parse(config.Host)
	if err != nil {
		return nil, err
	}
	// HTTP/2 cannot be upgraded.
	plain := rest.CopyConfig(config)
	plain.NextProtos = []string{"http/1.1"}
	var proxies [2]httputil.ReverseProxy
	for i, config := range []*rest.Config{config, plain} {
		proxies[i] = httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }, ErrorLog: quiet}
		if proxies[i].Transport, err = rest.TransportFor(config); err != nil {
			return nil, err
		}
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Upgrade") == "" {
			proxies[0].ServeHTTP(w, r)
		} else {
			proxies[1].ServeHTTP(w, r)
		}
	}), nil
}
