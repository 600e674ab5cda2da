// Package tunnel is the one connection between an agent and its hub. The agent dials it, and from
// then on the hub is the only caller: it opens streams, and the agent serves them.
//
// Each side knows the other by a key. The agent has the fingerprint of the hub's certificate
// authority from its token, and the hub notes that of the agent's key when the token is used.
package tunnel

import (
	"io"
	"net"
	"time"

	"github.com/hashicorp/yamux"
)

// stall bounds the wait for one frame to leave, and for the other side to close a stream too.
const stall = 2 * time.Minute

// pulse is how one side tells whether the other is there.
type pulse struct {
	ping time.Duration
	// silence is how long a session outlives the last byte from the other side. Waiting for the
	// answer to a ping instead would end a slow link whenever it is busy.
	silence time.Duration
}

// An agent is the quicker to give up: if its replica has frozen, it must be at another by the time that one leads.
var (
	hubSide   = pulse{ping: 3 * time.Second, silence: 30 * time.Second}
	agentSide = pulse{ping: 10 * time.Second, silence: 10 * time.Second}
)

// Purpose is what a stream is for. It is the stream's first byte, so no request can pass for the other kind.
type Purpose byte

const (
	// API streams carry HTTP/1.1 to the member's API server.
	API Purpose = 'a'
	// Delivery streams carry wants and reports.
	Delivery Purpose = 'd'
	// Trust streams carry the pin of a new certificate authority.
	Trust Purpose = 't'
)

// Session is one unbroken connection.
type Session struct {
	// Restore is what the hub said to Dial: the epoch of its latest restore.
	Restore int64
	// Pin is that of the authority that Dial found in use. It differs from the token's after a rotation.
	Pin string

	mux *yamux.Session
}

func newSession(conn io.ReadWriteCloser, side func(io.ReadWriteCloser, *yamux.Config) (*yamux.Session, error), p pulse) *Session {
	config := yamux.DefaultConfig()
	config.EnableKeepAlive, config.LogOutput = false, io.Discard
	config.ConnectionWriteTimeout, config.StreamOpenTimeout, config.StreamCloseTimeout = stall, stall, stall
	watched := watchedConn{conn, p.silence, time.AfterFunc(p.silence, func() { _ = conn.Close() })}
	mux, _ := side(guardPings(&wholeFrames{ReadWriteCloser: watched}), config) // It fails only for a wrong configuration.
	s := &Session{mux: mux}
	go s.ping(p.ping)
	return s
}

// ping does not wait for answers, which may be stuck behind data while the other side hears nothing else.
func (s *Session) ping(interval time.Duration) {
	for {
		select {
		case <-s.Done():
			return
		case <-time.After(interval):
			go s.mux.Ping() //nolint:errcheck // Only silence counts.
		}
	}
}

// Open starts a stream to the agent.
func (s *Session) Open(purpose Purpose) (net.Conn, error) {
	opened, err := s.mux.OpenStream()
	if err != nil {
		return nil, net.ErrClosed
	}
	if _, err := opened.Write([]byte{byte(purpose)}); err != nil {
		_ = opened.Close()
		return nil, net.ErrClosed
	}
	return stream{opened}, nil
}

// Live reports whether there is a session, and it has not ended.
func (s *Session) Live() bool { return s != nil && !s.mux.IsClosed() }

// Done is closed when the session has ended.
func (s *Session) Done() <-chan struct{} { return s.mux.CloseChan() }

// Close ends the session and its streams. It does not wait for the network.
func (s *Session) Close() {
	go s.mux.Close() //nolint:errcheck // It never fails.
}

// watchedConn puts off its timer whenever something arrives.
type watchedConn struct {
	io.ReadWriteCloser
	silence time.Duration
	timer   *time.Timer
}

func (c watchedConn) Read(p []byte) (int, error) {
	n, err := c.ReadWriteCloser.Read(p)
	c.timer.Reset(c.silence)
	return n, err
}

// stream closes as a socket does: at once, and for reading too.
type stream struct{ *yamux.Stream }

// Write fails as on a closed socket, whatever the library's word for it.
func (s stream) Write(p []byte) (int, error) {
	n, err := s.Stream.Write(p)
	if err != nil {
		err = net.ErrClosed
	}
	return n, err
}

func (s stream) Close() error {
	go s.Stream.Close() //nolint:errcheck // It never fails.
	return s.SetDeadline(time.Now())
}
