package controlplane

import (
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestEtcdSettingsAreCheckedBeforeAnythingIsDialled(t *testing.T) {
	for _, tc := range []struct {
		servers string
		files   Etcd
		want    string
	}{
		{"https://a.example:2379 https://b.example:2379", Etcd{CAFile: "ca", CertFile: "crt", KeyFile: "key"}, ""},
		{"http://127.0.0.1:2379 http://localhost:2379 http://[::1]:2379", Etcd{}, ""},
		{"http://a.example:2379", Etcd{}, "on loopback only"},
		{"http://127.0.0.1:2379 http://localhost.example:2379", Etcd{}, "on loopback only"},
		{"http://127.0.0.1:2379", Etcd{CAFile: "ca"}, "would not use the TLS files"},
		{"http://127.0.0.1:2379 https://a.example:2379", Etcd{}, "mixes http and https"},
		{"a.example:2379", Etcd{}, "of the form"},
		{"https://ann:hidden@a.example:2379", Etcd{}, "of the form"},
		{"https://a.example:2379", Etcd{CertFile: "crt"}, "give both"},
		{"", Etcd{CAFile: "ca"}, "name it with --etcd-servers"},
	} {
		tc.files.Servers = strings.Fields(tc.servers)
		if err := tc.files.Check(); (err == nil) != (tc.want == "") || err != nil && (!strings.Contains(err.Error(), tc.want) || strings.Contains(err.Error(), "hidden")) {
			t.Errorf("%+v gave %v, want %q", tc.files, err, tc.want)
		}
	}
}

func TestDialSaysWhyEtcdIsNotReached(t *testing.T) {
	stranger := httptest.NewUnstartedServer(http.NotFoundHandler())
	stranger.Config.ErrorLog, stranger.EnableHTTP2 = log.New(io.Discard, "", 0), true
	stranger.StartTLS()
	defer stranger.Close()

	// Dial would go on trying for all of etcdWait, and one handshake is enough here.
	var err error
	for patience := 250 * time.Millisecond; patience < 2*etcdWait; patience *= 2 {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		_, err = Etcd{Servers: []string{stranger.URL}}.Dial(ctx)
		if cancel(); err == nil || strings.Contains(err.Error(), "certificate signed by unknown authority") {
			break
		}
	}
	if err == nil || !strings.Contains(err.Error(), "unknown authority") {
		t.Errorf("got %v, want the cause", err)
	}
}
