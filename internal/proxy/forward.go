// Package proxy carries a caller's request to a member, and serves Karmada's cluster proxy.
//
// Neither side is trusted with the other. A request is rebuilt from its method, path, query, body and
// a list of harmless headers, and always impersonates the caller. An answer is rebuilt likewise, since
// it reaches the caller under the hub's name.
package proxy

import (
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httputil"

	"atoll.dev/atoll/internal/member"
)

// Forward sends r to a path on a member, as the caller in r's context, and copies the answer to w.
// It follows watches and upgrades to their end, and writes a Status on any failure. The path is unescaped.
// If edit is not nil, it sees the answer first, uncompressed. Forward checks none of the hub's RBAC.
func Forward(w http.ResponseWriter, r *http.Request, to *member.State, path string, edit func(*http.Response) error) {
	defer func() {
		// A caller's hanging up is how a watch ends, and no cause for the server to log an abort.
		if r.Context().Err() != nil {
			if cause := recover(); cause != nil && cause != http.ErrAbortHandler { //nolint:errorlint // It is never wrapped.
				panic(cause)
			}
		}
	}()
	relay := httputil.ReverseProxy{
		Rewrite: func(p *httputil.ProxyRequest) {
			if edit != nil {
				p.Out.Header.Del("Accept-Encoding")
			}
		},
		Transport: roundTripper(func(out *http.Request) (*http.Response, error) {
			// Under the relay's own context, the headers of a 1xx answer would reach the caller unchecked.
			return send(out.WithContext(r.Context()), to, path)
		}),
		ModifyResponse: edit,
		ErrorHandler:   func(w http.ResponseWriter, _ *http.Request, err error) { Fail(w, blame(to, err)) },
		ErrorLog:       log.New(io.Discard, "", 0),
	}
	relay.ServeHTTP(w, r)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// send is the one place where a caller's request leaves the hub.
func send(r *http.Request, to *member.State, path string) (*http.Response, error) {
	out, err := outbound(r, to, path)
	if err != nil {
		return nil, err
	}
	answer, err := to.Conn.HTTP.Transport.RoundTrip(out)
	if err != nil {
		return nil, err
	}
	if answer.StatusCode == http.StatusUnauthorized {
		_ = answer.Body.Close()
		// Passed on, this would tell the caller to log in to the hub again.
		return nil, errors.New("it refuses the hub's token; put a valid one in the Cluster's Secret, or run atoll join again")
	}
	return inbound(answer), nil
}
