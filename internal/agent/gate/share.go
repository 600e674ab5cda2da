package gate

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"atoll.dev/atoll/internal/agent/tunnel"
	"atoll.dev/atoll/internal/queue"
)

// LendPath is where one replica asks another for the session of an agent.
const LendPath = "/atoll/replicas/agent"

const (
	firstBorrow = 50 * time.Millisecond
	lastBorrow  = 2 * time.Second
)

var errNotHere = errors.New("that agent is not connected to this replica")

// Lend answers a call to LendPath, which must come from a replica. It names
// the key that it expects, since one of the two may be late to hear of a new one.
func (g *Gate) Lend(w http.ResponseWriter, r *http.Request) {
	if line := g.Line(r.URL.Query().Get("cluster")); line != nil {
		if now := line.read(); now.own.Live() && keyOf(now.cluster) == r.URL.Query().Get("key") && now.own.Lend(w) == nil {
			return
		}
	}
	turnAway(w, http.StatusNotFound, errNotHere)
}

// hold lets the other replicas borrow a session while it lasts. It ends one that the agent
// seems to have given up for another replica; if that is wrong, the agent dials again.
func (h *Hub) hold(name string, session *tunnel.Session) {
	ctx, cancel := until(context.Background(), session.Done())
	defer cancel()
	h.Peers.Hold(ctx, name)
	session.Close()
}

// borrow keeps a line supplied with the session of whichever other replica holds one, until ctx ends.
func (h *Hub) borrow(ctx context.Context, name string, line *Line) {
	for ctx.Err() == nil {
		holder, stale := h.Peers.Holder(name)
		current, cancel := until(ctx, stale)
		for failures := 1; holder != "" && current.Err() == nil; failures++ {
			h.borrowFrom(current, holder, name, line)
			select {
			case <-current.Done():
			case <-time.After(queue.Backoff(failures, firstBorrow, lastBorrow)):
			}
		}
		<-current.Done()
		cancel()
	}
}

// borrowFrom returns when the session or ctx has ended.
func (h *Hub) borrowFrom(ctx context.Context, holder, name string, line *Line) {
	key := keyOf(line.read().cluster)
	query := url.Values{"cluster": {name}, "key": {key}}
	session, err := tunnel.Borrow(ctx, h.Peers.Transport, "https://"+holder+LendPath+"?"+query.Encode())
	if err != nil {
		return
	}
	defer session.Close()
	line.attach(&line.borrowed, session, key)
	h.Connected(name)
	select {
	case <-ctx.Done():
	case <-session.Done():
	}
}

// until returns a context that also ends when done is closed.
func until(ctx context.Context, done <-chan struct{}) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		select {
		case <-ctx.Done():
		case <-done:
		}
	}()
	return ctx, cancel
}
