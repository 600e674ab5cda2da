package e2e

import (
	"crypto/ed25519"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"atoll.dev/atoll/internal/agent/invite"
	"atoll.dev/atoll/internal/agent/tunnel"
	"atoll.dev/atoll/internal/testbed"
)

// sendEndlessly writes a start, and then a piece for as long as it is read.
func sendEndlessly(w io.Writer, start, piece string) {
	pieces := []byte(strings.Repeat(piece, 1+64<<10/len(piece)))
	for _, err := io.WriteString(w, start); err == nil; {
		_, err = w.Write(pieces)
	}
}

func pastMemberLimits(t *testing.T, f *testbed.Fleet) {
	front := newMemberFront(t, f.B)
	endlessAt := func(path, start, piece string) {
		front.answerAt(path, func(w http.ResponseWriter, _ *http.Request) { sendEndlessly(w, start, piece) })
	}
	endlessAt("/api/v1/namespaces/kube-system", `{"kind": "`, "x")
	f.Hub.Apply(credentialSecret("key", memberToken(t, f.B.API, "hub", "cluster-admin"), f.B.Link.CA), handMadeCluster("b", front.url, "key", ""))
	f.Hub.Await("cluster/b", clusterReady, "False", clusterWhy, testbed.Containing("limit of 1024 KiB"))

	for _, c := range []struct{ kind, start, piece, limit string }{
		{"Secret", `{"items": [{"data": "`, "x", "limit of 16 MiB"},
		{"LimitRange", `{"items": [`, `{"metadata": {"name": "x"}},`, "limit of 512 MiB"},
	} {
		name := strings.ToLower(c.kind)
		endlessAt("/api/v1/"+name+"s", c.start, c.piece)
		f.Hub.Create(propagation(name, "{apiVersion: v1, kind: "+c.kind+"}", "a, b"), fmt.Sprintf("{apiVersion: v1, kind: %s, metadata: {name: sent}}", c.kind))
		f.Hub.Await("rb/sent-"+name, whyNot, testbed.Containing(c.limit))
		f.A.Await(name + "/sent")
	}

	endlessAt("/api/v1/podtemplates", `{"items": [{"template": "`, "x")
	testbed.Eventually(t, func() error {
		result := f.Hub.Client.CoreV1().RESTClient().Get().AbsPath("/fleet/api/v1/podtemplates").Do(t.Context())
		if said := fmt.Sprint(result.Warnings()); result.Error() != nil || !strings.Contains(said, "cluster b") || !strings.Contains(said, "limit of 16 MiB") {
			return fmt.Errorf("the fleet view answers with the warnings %s: %w", said, result.Error())
		}
		return nil
	})

	front.behave(front.member.ServeHTTP)
	f.Hub.Atoll("unjoin", "b")
}

// pastAgentLimits plays an agent that passes on calls to its member, and whose first line has no end.
func pastAgentLimits(t *testing.T, f *testbed.Fleet) {
	token, tokenErr := invite.Parse(f.Hub.Atoll("token", "c"))
	target, urlErr := url.Parse(f.B.Config.Host)
	transport, transportErr := rest.TransportFor(f.B.Config)
	_, key, keyErr := ed25519.GenerateKey(nil)
	for _, err := range []error{tokenErr, urlErr, transportErr, keyErr} {
		if err != nil {
			t.Fatal(err)
		}
	}
	var session *tunnel.Session
	testbed.Eventually(t, func() (err error) {
		session, err = tunnel.Dial(t.Context(), token, kubeSystemUID(f.B.API), key, time.Minute)
		return err
	})
	member := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }, Transport: transport, ErrorLog: log.New(io.Discard, "", 0)}
	go session.Serve(t.Context(), member, func(string) error { return nil }, func(conn net.Conn) {
		sendEndlessly(conn, `{"report": {"live": "`, "x")
	})

	f.Hub.Create(propagation("pulled", "{apiVersion: v1, kind: ResourceQuota}", "c"), "{apiVersion: v1, kind: ResourceQuota, metadata: {name: sent}}")
	f.Hub.Await("rb/sent-resourcequota", whyNot, testbed.Containing("limit of 16 MiB"))
}
