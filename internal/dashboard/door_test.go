package dashboard

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"
)

// calls are all that the page can ask for.
var calls = []string{
	"GET /api/viewer", "GET /api/feed", "GET /api/why?kind=Pod&name=a", "GET /api/kinds", "GET /api/search?version=v1&plural=pods",
	"POST /api/holds/a/approval", "GET /api/rollout?kind=Pod&name=a", "POST /api/rollout/undo?kind=Pod&name=a",
}

// A visit is a running dashboard, whose hub only counts what reaches it.
type visit struct {
	t       *testing.T
	link    *url.URL
	token   string
	reached atomic.Int32
}

func newVisit(t *testing.T) *visit {
	v := &visit{t: t}
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		v.reached.Add(1)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	t.Cleanup(hub.Close)
	server, err := Listen(Options{Hub: &rest.Config{Host: hub.URL}})
	if err != nil {
		t.Fatal(err)
	}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(t.Context()) })
	t.Cleanup(serving.Wait)
	v.link, _ = url.Parse(server.Link())
	v.token = strings.TrimPrefix(v.link.Fragment, "token=")
	return v
}

type outcome struct {
	code   int
	header http.Header
	body   []byte
}

// send makes a call such as "GET /", with a secret and pairs of headers.
func (v *visit) send(call, secret string, headers ...string) outcome {
	v.t.Helper()
	method, target, _ := strings.Cut(call, " ")
	r, _ := http.NewRequestWithContext(context.Background(), method, "http://"+v.link.Host+target, nil)
	r.Header.Set("Authorization", "Bearer "+secret)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		v.t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return outcome{response.StatusCode, response.Header, body}
}

func (v *visit) expect(code int, call, secret string, headers ...string) outcome {
	v.t.Helper()
	got := v.send(call, secret, headers...)
	if got.code != code {
		v.t.Errorf("%s with %q got %d, want %d: %s", call, headers, got.code, code, got.body)
	}
	return got
}

func (v *visit) signIn() string {
	v.t.Helper()
	got := v.expect(http.StatusOK, "POST /api/session", v.token)
	if cookies := got.header["Set-Cookie"]; cookies != nil {
		v.t.Errorf("other ports of the host would be sent %q", cookies)
	}
	var session struct{ Key string }
	if err := json.Unmarshal(got.body, &session); err != nil {
		v.t.Fatal(err)
	}
	return session.Key
}

func (v *visit) expectUnreached() {
	v.t.Helper()
	if n := v.reached.Load(); n > 0 {
		v.t.Errorf("%d requests reached the hub", n)
	}
}

func TestTheTokenWorksOnceAndOnlyForAKey(t *testing.T) {
	v := newVisit(t)
	if v.link.Hostname() != "127.0.0.1" {
		t.Errorf("the link is %s", v.link)
	}
	v.expect(http.StatusUnauthorized, "POST /api/session", "")
	v.expect(http.StatusUnauthorized, "POST /api/session", v.token+"X")
	key := v.signIn()
	v.expect(http.StatusUnauthorized, "POST /api/session", v.token)
	v.expect(http.StatusUnauthorized, "POST /api/session", key)
	for _, call := range calls {
		for _, secret := range []string{"", v.token, key[1:], newVisit(t).signIn()} {
			v.expect(http.StatusUnauthorized, call, secret)
		}
	}
	v.expectUnreached()
	// The hub's own 401 must not read as the dashboard's.
	v.expect(http.StatusBadGateway, "GET /api/viewer", key)
}

func TestOtherHostsAndOriginsAreRefused(t *testing.T) {
	v := newVisit(t)
	port := v.link.Port()
	strangers := [][]string{
		{"Host", "site.example:" + port}, {"Host", "localhost.site.example:" + port}, {"Host", "127.0.0.1"},
		{"Origin", "http://site.example"}, {"Origin", "http://127.0.0.1:1"}, {"Origin", "https://" + v.link.Host}, {"Origin", "null"},
		{"Host", "site.example:" + port, "Origin", "http://site.example:" + port},
	}
	for _, headers := range strangers {
		v.expect(http.StatusForbidden, "POST /api/session", v.token, headers...)
	}
	key := v.signIn()
	for _, headers := range strangers {
		for _, call := range append([]string{"GET /", "OPTIONS /api/viewer"}, calls...) {
			v.expect(http.StatusForbidden, call, key, headers...)
		}
	}
	v.expectUnreached()
	page := v.expect(http.StatusOK, "GET /", "", "Host", "localhost:"+port, "Origin", "http://localhost:"+port)
	if policy := page.header.Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the page's policy is %q", policy)
	}
}

func TestItIsNoProxy(t *testing.T) {
	v := newVisit(t)
	key := v.signIn()
	for call, code := range map[string]int{
		"GET /api/v1/secrets":                                   http.StatusNotFound,
		"DELETE /api/holds/a/approval":                          http.StatusMethodNotAllowed,
		"GET /api/search?version=..&plural=secrets":             http.StatusBadRequest,
		"GET /api/search?version=v1&plural=namespaces/a/pods/b": http.StatusBadRequest,
		"GET /api/search?version=v1&plural=pods&namespace=../a": http.StatusBadRequest,
		"GET /api/feed?namespace=../../../../api/v1":            http.StatusBadRequest,
		"POST /api/rollout/status?kind=Pod&name=a":              http.StatusBadRequest,
		"POST /api/holds/a%2Fb/approval":                        http.StatusBadRequest,
		"GET /api/why?kind=Pod&name=a/b":                        http.StatusBadRequest,
		"GET /api/rollout?kind=Pod&name=a&namespace=..":         http.StatusBadRequest,
	} {
		v.expect(code, call, key)
	}
	v.expectUnreached()
}
