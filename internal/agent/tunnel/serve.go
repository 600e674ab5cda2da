package tunnel

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
)

// Serve is the agent's side of a session. It returns when the session or ctx has ended, and deliver has returned.
func (s *Session) Serve(ctx context.Context, api http.Handler, trust func(pin string) error, deliver func(net.Conn)) {
	var running sync.WaitGroup
	defer running.Wait()
	defer context.AfterFunc(ctx, s.Close)()

	calls := apiStreams{s, make(chan net.Conn)}
	server := &http.Server{Handler: api, ErrorLog: log.New(io.Discard, "", 0)} //nolint:gosec // Only the hub calls.
	running.Go(func() { _ = server.Serve(calls) })
	s.accept(func(purpose Purpose, conn net.Conn) {
		switch purpose {
		case API:
			calls.offer(conn)
		case Delivery:
			deliver(conn)
		case Trust:
			receivePin(conn, trust)
		default:
			_ = conn.Close()
		}
	})
}

// accept gives each stream a goroutine, and returns when the session and all of those have ended.
func (s *Session) accept(serve func(Purpose, net.Conn)) {
	var running sync.WaitGroup
	defer running.Wait()
	for {
		opened, err := s.mux.AcceptStream()
		if err != nil {
			return
		}
		running.Go(func() {
			var purpose [1]byte
			_, _ = io.ReadFull(opened, purpose[:]) // A stream that ends here has no purpose.
			serve(Purpose(purpose[0]), stream{opened})
		})
	}
}

// apiStreams is a listener that lasts as long as its session.
type apiStreams struct {
	session *Session
	streams chan net.Conn
}

func (l apiStreams) offer(conn net.Conn) {
	select {
	case l.streams <- conn:
	case <-l.session.Done():
	}
}

func (l apiStreams) Accept() (net.Conn, error) {
	select {
	case conn := <-l.streams:
		return conn, nil
	case <-l.session.Done():
		return nil, net.ErrClosed
	}
}

func (l apiStreams) Addr() net.Addr { return l.session.mux.Addr() }

func (apiStreams) Close() error { return nil }
