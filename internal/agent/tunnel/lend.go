package tunnel

import (
	"context"
	"io"
	"net"
	"net/http"
	"sync"

	"github.com/hashicorp/yamux"
)

// spliceBuffer is small, since most streams carry a watch and wait.
const spliceBuffer = 8 << 10

// Borrow returns a session whose streams reach an agent through the replica that Lends it at url.
func Borrow(ctx context.Context, replicas http.RoundTripper, url string) (*Session, error) {
	request, err := newCall(ctx, url)
	if err != nil {
		return nil, err
	}
	conn, _, err := upgrade(replicas, request)
	if err != nil {
		return nil, err
	}
	return newSession(conn, yamux.Client, hubSide), nil
}

// Lend takes a call from Borrow, and stands in for the agent until either connection ends. It does not block.
func (s *Session) Lend(w http.ResponseWriter) error {
	conn, err := switchProtocols(w, "")
	if err != nil {
		return err
	}
	lent := newSession(conn, yamux.Server, agentSide)
	go func() {
		select {
		case <-s.Done():
			lent.Close()
		case <-lent.Done():
		}
	}()
	go lent.accept(func(purpose Purpose, borrower net.Conn) {
		defer borrower.Close()
		if agent, err := s.Open(purpose); err == nil {
			splice(borrower, agent)
		}
	})
	return nil
}

// splice closes both once either has ended.
func splice(a, b net.Conn) {
	pour := func(to, from net.Conn) {
		_, _ = io.CopyBuffer(to, from, make([]byte, spliceBuffer))
		_ = to.Close()
	}
	var back sync.WaitGroup
	back.Go(func() { pour(a, b) })
	pour(b, a)
	back.Wait()
}
