// Package sim simulates member clusters by the thousand, in one process. A member is an in-memory
// API that stores what it is sent and calls every Deployment ready. It validates, defaults and
// authorizes nothing, so it is good for load and for nothing else.
package sim

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"sync/atomic"

	certutil "k8s.io/client-go/util/cert"
)

// A Fleet serves each of its members on a loopback port of its own.
type Fleet struct {
	// CA signs the members' certificate.
	CA      []byte
	Members []*Member

	server    *http.Server
	discovery atomic.Pointer[discovery]
	shapes    sync.Map
	writes    atomic.Int64
	observer  atomic.Pointer[func(Write)]
}

// A Write is a change that a member has accepted.
type Write struct {
	Member *Member
	// Verb is the HTTP method.
	Verb, Resource, Name string
}

type memberKey struct{}

// Start serves a member for each name. They list no APIs until CopyAPIs is called.
func Start(names []string) (*Fleet, error) {
	chain, key, err := certutil.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return nil, err
	}
	f := &Fleet{CA: chain}
	f.discovery.Store(&discovery{})
	config := &tls.Config{Certificates: []tls.Certificate{pair}, NextProtos: []string{"h2"}, MinVersion: tls.VersionTLS13}
	f.server = &http.Server{ //nolint:gosec // Only the benchmark's own hub calls it.
		Handler: f.routes(), TLSConfig: config, ErrorLog: log.New(io.Discard, "", 0),
		BaseContext: func(l net.Listener) context.Context {
			return context.WithValue(context.Background(), memberKey{}, l.(door).member)
		},
	}
	for _, name := range names {
		listener, err := tls.Listen("tcp", "127.0.0.1:0", config)
		if err != nil {
			return nil, errors.Join(err, f.Close())
		}
		m := newMember(f, name, "https://"+listener.Addr().String())
		f.Members = append(f.Members, m)
		go f.server.Serve(door{listener, m}) //nolint:errcheck // It ends by being closed.
	}
	return f, nil
}

// door tells the one server whose port a connection came in by.
type door struct {
	net.Listener
	member *Member
}

// Close stops every member.
func (f *Fleet) Close() error { return f.server.Close() }

// Writes counts the requests, accepted or not, that could have changed a member.
func (f *Fleet) Writes() int64 { return f.writes.Load() }

// Observe has each accepted write passed to see, in place of any earlier observer. It must not block.
func (f *Fleet) Observe(see func(Write)) { f.observer.Store(&see) }
