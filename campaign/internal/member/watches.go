package member

import (
	"bufio"
	"context"
	"io"
	"maps"
	"net/http"
	"sync/atomic"

	apirequest "k8s.io/apiserver/pkg/endpoints/request"
)

const expiry = `{"type":"ERROR","object":{"kind":"Status","apiVersion":"v1","status":"Failure","message":"too old resource version","reason":"Expired","code":410}}` + "\n"

// A watch is an open stream of a tracked resource.
type watch struct {
	resource string
	// deaf says that events are being lost, and that the stream is to end as expired.
	deaf atomic.Bool
	end  context.CancelFunc
}

// ExpireWatch has the watches of a resource lose their events until ctx ends, and then
// tells them that their version is too old. It reports whether any was still there to hear it.
func (m *Member) ExpireWatch(ctx context.Context, resource string) (struck bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for w := range m.watches {
		if w.resource == resource {
			w.deaf.Store(true)
		}
	}
	m.mu.Unlock()
	<-ctx.Done()
	m.mu.Lock()
	for w := range m.watches {
		if w.resource == resource && w.deaf.Load() {
			struck = true
			w.end()
		}
	}
	return struck
}

func (m *Member) serveWatch(w http.ResponseWriter, r *http.Request, info *apirequest.RequestInfo) {
	ctx, end := context.WithCancel(r.Context())
	defer end()
	request := r.Clone(ctx)
	request.URL.Scheme, request.URL.Host, request.Host, request.RequestURI = m.url.Scheme, m.url.Host, "", ""
	response, err := m.caller.RoundTrip(request)
	if err != nil {
		failed(err).writeTo(w)
		return
	}
	defer response.Body.Close()
	maps.Copy(w.Header(), response.Header)
	w.WriteHeader(response.StatusCode)
	out := flusher{w}
	_, _ = out.Write(nil)
	if response.StatusCode != http.StatusOK || response.Header.Get("Content-Type") != "application/json" {
		_, _ = io.Copy(out, response.Body)
		return
	}

	stream := &watch{resource: info.Resource, end: end}
	defer m.track(stream)()
	// Each event is one line.
	events := bufio.NewReader(response.Body)
	for event, err := events.ReadBytes('\n'); err == nil; event, err = events.ReadBytes('\n') {
		if !stream.deaf.Load() {
			_, _ = out.Write(event)
		}
	}
	if stream.deaf.Load() {
		_, _ = io.WriteString(out, expiry)
	}
}

func (m *Member) track(w *watch) (untrack func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.watches[w] = true
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.watches, w)
	}
}

type flusher struct{ http.ResponseWriter }

func (f flusher) Write(data []byte) (int, error) {
	n, err := f.ResponseWriter.Write(data)
	if err == nil {
		err = http.NewResponseController(f.ResponseWriter).Flush()
	}
	return n, err
}
