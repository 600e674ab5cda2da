package member

import (
	"cmp"
	"context"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	apirequest "k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"atoll.dev/atoll/campaign/internal/history"
	"atoll.dev/atoll/campaign/internal/model"
	"atoll.dev/atoll/campaign/internal/network"
)

// A Request is a write of Atoll's that has reached the proxy.
type Request struct {
	history.Place
	Method, ContentType string
}

func (r Request) String() string { return r.Method + " " + r.Place.String() }

var requests = apirequest.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

func (m *Member) listen(ctx context.Context) (err error) {
	m.proxy = httptest.NewUnstartedServer(http.HandlerFunc(m.serve))
	m.proxy.EnableHTTP2, m.proxy.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	m.proxy.StartTLS()
	context.AfterFunc(ctx, func() { _ = m.proxy.Config.Close() })
	if m.Link, err = network.NewLink(func() []string { return []string{m.proxy.Listener.Addr().String()} }); err == nil {
		context.AfterFunc(ctx, m.Link.Close)
	}
	return err
}

func (m *Member) serve(w http.ResponseWriter, r *http.Request) {
	r.Header.Del("Accept-Encoding")
	switch info, err := requests.NewRequestInfo(r); {
	case err != nil:
		failed(err).writeTo(w)
	case r.Method != http.MethodGet:
		m.serveWrite(w, r, info)
	case info.Verb == "watch":
		m.serveWatch(w, r, info)
	case info.IsResourceRequest:
		m.note(history.PlaceOf(m.Name, info.Resource, info.Namespace, info.Name))
		m.relay(r, nil).writeTo(w)
	default:
		m.serveDiscovery(r).writeTo(w)
	}
}

func (m *Member) note(at history.Place) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.named[at] = m.recorder.Now()
}

// NamedSince reports whether Atoll has read or written an object by its name since some time.
func (m *Member) NamedSince(at history.Place, since time.Duration) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.named[at] > since
}

func (m *Member) relay(r *http.Request, body []byte) reply {
	return m.send(m.caller, r.Method, r.RequestURI, r.Header, body)
}

func (r reply) writeTo(w http.ResponseWriter) {
	maps.Copy(w.Header(), r.header)
	w.Header().Del("Content-Length")
	w.WriteHeader(r.code)
	_, _ = w.Write(r.body) // The caller may be gone.
}

func (m *Member) serveWrite(w http.ResponseWriter, r *http.Request, info *apirequest.RequestInfo) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	var created metav1.PartialObjectMetadata
	_ = json.Unmarshal(body, &created) // Only a create has its name in the body.
	at := history.PlaceOf(m.Name, info.Resource, info.Namespace, cmp.Or(info.Name, created.Name))
	write := history.Write{Span: history.Span{From: m.recorder.Now()}, Place: at, Actor: m.Writer, Method: r.Method}
	m.note(at)

	var answer reply
	forward := func() {
		m.recorder.Exclusively(func() { answer = m.record(write, func() reply { return m.relay(r, body) }) })
	}
	if !m.Traps.Pass(Request{at, r.Method, r.Header.Get("Content-Type")}, forward) {
		panic(http.ErrAbortHandler)
	}
	answer.writeTo(w)
}

// WriteKubeconfig writes an administrator's kubeconfig that leads through the link and the proxy.
// It holds a token, since a client certificate cannot cross a proxy.
func (m *Member) WriteKubeconfig(file string) error {
	const accounts = "/api/v1/namespaces/kube-system/serviceaccounts"
	name := model.Tree{"name": "campaign"}
	account := m.call(http.MethodPost, accounts, model.Tree{"metadata": name})
	binding := m.call(http.MethodPost, "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", model.Tree{
		"metadata": name, "roleRef": model.Tree{"kind": "ClusterRole", "name": "cluster-admin"},
		"subjects": []model.Tree{{"kind": "ServiceAccount", "namespace": "kube-system", "name": "campaign"}},
	})
	answer := m.call(http.MethodPost, accounts+"/campaign/token", model.Tree{"spec": model.Tree{"expirationSeconds": 30 * 24 * 60 * 60}})
	var token authenticationv1.TokenRequest
	if err := cmp.Or(account.err(), binding.err(), answer.err(), json.Unmarshal(answer.body, &token)); err != nil {
		return fmt.Errorf("make an account on %s: %w", m.Name, err)
	}
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: m.proxy.Certificate().Raw})
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{m.Name: {Server: m.Link.URL(), CertificateAuthorityData: authority}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{m.Name: {Token: token.Status.Token}},
		Contexts:       map[string]*clientcmdapi.Context{m.Name: {Cluster: m.Name, AuthInfo: m.Name}},
		CurrentContext: m.Name,
	}, file)
}
