package peers

import (
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"strings"
	"sync"

	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/transport"
)

// passedOnHeader marks a request that must not be passed on again.
const passedOnHeader = "Atoll-Passed-On"

// Tell posts to a path of every other replica, and returns once each has answered or failed to, or ctx has ended.
func (p *Peers) Tell(ctx context.Context, path string) {
	var calls sync.WaitGroup
	defer calls.Wait()
	for address := range p.records.addresses() {
		call, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://"+address+path, http.NoBody)
		if err != nil || address == p.address {
			continue
		}
		calls.Go(func() {
			if answer, err := p.Transport.RoundTrip(call); err == nil {
				_ = answer.Body.Close()
			}
		})
	}
}

// PassedOn reports whether a request says that it comes through another replica.
func PassedOn(r *http.Request) bool { return r.Header.Get(passedOnHeader) != "" }

// PassOn has the replica at an address answer an authenticated request, as one from the same caller.
// It returns an error only if it has written nothing.
func (p *Peers) PassOn(w http.ResponseWriter, r *http.Request, address string) (err error) {
	caller, _ := request.UserFrom(r.Context())
	info, _ := request.RequestInfoFrom(r.Context())
	proxy := &httputil.ReverseProxy{
		Transport: transport.NewImpersonatingRoundTripper(transport.ImpersonationConfig{
			UserName: caller.GetName(), UID: caller.GetUID(), Groups: caller.GetGroups(), Extra: caller.GetExtra(),
		}, p.Transport),
		Rewrite: func(call *httputil.ProxyRequest) {
			call.Out.URL.Scheme, call.Out.URL.Host = "https", address
			call.SetXForwarded()
			for name := range call.Out.Header {
				if name == "Authorization" || strings.HasPrefix(name, "Impersonate-") {
					call.Out.Header.Del(name)
				}
			}
			call.Out.Header.Set(passedOnHeader, "true")
		},
		ModifyResponse: func(answer *http.Response) error {
			for name := range answer.Header {
				w.Header().Del(name) // Both servers set some.
			}
			if info.Verb == "watch" && answer.StatusCode == http.StatusOK {
				answer.Body = endsQuietly{answer.Body}
			}
			return nil
		},
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, cause error) { err = cause },
		ErrorLog:     log.New(io.Discard, "", 0),
	}
	proxy.ServeHTTP(w, r)
	return err
}

// endsQuietly turns a break into the ordinary end of a watch, which every client resumes.
type endsQuietly struct{ io.ReadCloser }

func (b endsQuietly) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil {
		err = io.EOF
	}
	return n, err
}
