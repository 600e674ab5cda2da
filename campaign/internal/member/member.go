// Package member is a real API server as the campaign sees it. Every write to it passes through here and is
// recorded: Atoll's by way of a proxy that can fail, and those of the controllers and the rival, which the campaign plays.
package member

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"atoll.dev/atoll/campaign/internal/history"
	"atoll.dev/atoll/campaign/internal/network"
)

// A Member is one cluster of the fleet.
type Member struct {
	Name string
	// Writer is the part of Atoll that writes to the member.
	Writer history.Actor
	// Link leads to the proxy, and Traps lie in the way of the writes that pass through that.
	Link  *network.Link
	Traps network.Traps[Request]

	recorder *history.Recorder
	// life ends the controllers.
	life context.Context
	url  *url.URL
	// admin has every right, and caller carries no credential of its own.
	admin, caller http.RoundTripper
	proxy         *httptest.Server
	discovery     atomic.Pointer[damage]

	mu      sync.Mutex
	watches map[*watch]bool
	// named has when Atoll last asked for each object by its name.
	named map[history.Place]time.Duration
}

// Open puts a proxy before the server that a kubeconfig names, until ctx ends.
func Open(ctx context.Context, name, kubeconfig string, writer history.Actor, recorder *history.Recorder) (*Member, error) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, err
	}
	config.DisableCompression = true
	m := &Member{Name: name, Writer: writer, recorder: recorder, life: ctx, watches: map[*watch]bool{}, named: map[history.Place]time.Duration{}}
	if m.url, err = url.Parse(config.Host); err != nil {
		return nil, err
	}
	if m.admin, err = rest.TransportFor(config); err != nil {
		return nil, err
	}
	if m.caller, err = rest.TransportFor(rest.AnonymousClientConfig(config)); err != nil {
		return nil, err
	}
	return m, m.listen(ctx)
}

// A reply is a member's whole answer.
type reply struct {
	code   int
	header http.Header
	body   []byte
}

func (r reply) err() error {
	if r.code/100 == 2 {
		return nil
	}
	return fmt.Errorf("answered %d: %.300s", r.code, r.body)
}

// send outlives its sender, so that what became of every write is known.
func (m *Member) send(through http.RoundTripper, method, uri string, header http.Header, body []byte) reply {
	request, err := http.NewRequestWithContext(m.life, method, m.url.String()+uri, bytes.NewReader(body))
	if err != nil {
		return failed(err)
	}
	request.Header = header
	response, err := through.RoundTrip(request)
	if err != nil {
		return failed(err)
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err != nil {
		return failed(err)
	}
	return reply{response.StatusCode, response.Header, body}
}

func failed(err error) reply { return reply{code: http.StatusBadGateway, body: []byte(err.Error())} }

// call is a request of the campaign's own. A patch is a JSON patch.
func (m *Member) call(method, path string, body any) reply {
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"campaign"}}
	if method == http.MethodPatch {
		header.Set("Content-Type", "application/json-patch+json")
	}
	var data []byte
	if body != nil {
		data, _ = json.Marshal(body) // Bodies are trees of plain values.
	}
	return m.send(m.admin, method, path, header, data)
}

// record makes a write and notes its effect. It needs the recorder's turn.
func (m *Member) record(w history.Write, send func() reply) reply {
	w.Before = m.recorder.Object(w.Place)
	answer := send()
	w.Code, w.After = answer.code, w.Before
	switch _, tracked := groups[w.Resource]; {
	case !tracked || answer.err() != nil:
	case w.Method != http.MethodDelete:
		_, w.After = m.parse(w.Resource, answer.body)
	default:
		if w.After = (history.Object{}); w.Resource == history.Namespace {
			m.finalize(w.Place)
		}
	}
	m.control(m.recorder.Wrote(w))
	return answer
}

// act is a recorded write by the campaign. It needs the recorder's turn, and reports whether the member took it.
func (m *Member) act(actor history.Actor, at history.Place, method, path string, body any) bool {
	w := history.Write{Span: history.Span{From: m.recorder.Now()}, Place: at, Actor: actor, Method: method}
	return m.record(w, func() reply { return m.call(method, path, body) }).err() == nil
}
