// Package inproc takes a client's requests to an HTTP handler in the same process, without TLS, framing or a socket.
//
// The handler sees what it would over a connection: a request of its own, whose context has none of
// the caller's values and ends when the caller hangs up. It waits for a reader that falls far behind.
package inproc

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"runtime/debug"
	"strconv"

	"k8s.io/klog/v2"
)

const (
	// chunkSize is how much of an answer is gathered before it is passed on unasked.
	chunkSize = 32 << 10
	// chunksAhead lets a watch's events queue, since the API server ends a watch that cannot take a burst.
	chunksAhead = 128
)

var errAborted = errors.New("the server broke off its answer")

// Transport is an http.RoundTripper. It cannot switch protocols.
type Transport struct{ Handler http.Handler }

// RoundTrip returns once the handler has flushed or returned.
func (t Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	sent := cmp.Or(r.Body, io.ReadCloser(http.NoBody))
	if err := r.Context().Err(); err != nil {
		_ = sent.Close()
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	unhook := context.AfterFunc(r.Context(), func() { cancel(r.Context().Err()) })
	hangUp := func() { unhook(); cancel(http.ErrBodyReadAfterClose) }

	inbound := r.Clone(ctx)
	inbound.RequestURI, inbound.RemoteAddr, inbound.Body = r.URL.RequestURI(), "127.0.0.1:0", sent
	inbound.URL.Scheme, inbound.URL.Host = "", ""
	w := &writer{ctx: ctx, header: http.Header{}, chunks: make(chan []byte, chunksAhead)}
	go w.serve(t.Handler, inbound)

	answer := &body{from: w, hangUp: hangUp}
	if err := answer.await(); err != nil {
		hangUp()
		return nil, err
	}
	return &http.Response{
		Status: strconv.Itoa(w.status) + " " + http.StatusText(w.status), StatusCode: w.status, Header: w.sentHeader,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, ContentLength: -1, Body: answer, Request: r,
	}, nil
}

// writer is the handler's end.
type writer struct {
	ctx     context.Context //nolint:containedctx // It is the request's.
	header  http.Header
	pending []byte

	// status and sentHeader are set before the first chunk is sent, and end before chunks is closed.
	status     int
	sentHeader http.Header
	end        error
	chunks     chan []byte
}

func (w *writer) serve(handler http.Handler, r *http.Request) {
	defer close(w.chunks)
	defer r.Body.Close()
	// Like any server, outlive a handler's panic, which is also how one aborts.
	defer func() {
		if cause := recover(); cause != nil && cause != any(http.ErrAbortHandler) {
			klog.FromContext(r.Context()).Error(nil, "A handler panicked", "cause", cause, "path", r.URL.Path, "stack", string(debug.Stack()))
		}
	}()
	w.end = errAborted
	handler.ServeHTTP(w, r)
	w.Flush()
	w.end = io.EOF
}

func (w *writer) Header() http.Header { return w.header }

func (w *writer) WriteHeader(status int) {
	if w.status == 0 {
		w.status, w.sentHeader = status, w.header.Clone()
	}
}

func (w *writer) Write(data []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	if w.pending = append(w.pending, data...); len(w.pending) >= chunkSize {
		w.Flush()
	}
	return len(data), w.ctx.Err()
}

func (w *writer) Flush() {
	w.WriteHeader(http.StatusOK)
	if w.ctx.Err() == nil {
		select {
		case w.chunks <- w.pending:
		case <-w.ctx.Done():
		}
	}
	w.pending = nil
}

// CloseNotify is never heard from, since the context tells. Without it, the API server's filters would hide Flush.
func (*writer) CloseNotify() <-chan bool { return nil }

// body is the caller's end.
type body struct {
	from   *writer
	unread bytes.Reader
	hangUp func()
}

// await takes the next chunk, which may be empty.
func (b *body) await() error {
	select {
	case chunk, more := <-b.from.chunks:
		if b.unread.Reset(chunk); !more {
			return cmp.Or(context.Cause(b.from.ctx), b.from.end)
		}
		return nil
	case <-b.from.ctx.Done():
		return context.Cause(b.from.ctx)
	}
}

func (b *body) Read(into []byte) (int, error) {
	for b.unread.Len() == 0 {
		if err := b.await(); err != nil {
			return 0, err
		}
	}
	return b.unread.Read(into)
}

func (b *body) Close() error {
	b.hangUp()
	return nil
}
