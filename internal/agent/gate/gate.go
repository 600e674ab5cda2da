// Package gate is where agents call the hub. It knows each by the key that its Cluster names,
// and keeps a Line to it. An agent can ask the hub for nothing: being let in only means being called.
package gate

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/internal/agent/tunnel"
	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/peers"
)

// redialWait is how long a request for a member waits for its agent, which carries it over a passing break.
const redialWait = 2 * time.Second

// Gate serves the agents of one hub.
type Gate struct {
	// hub is nil unless the Gate is open.
	hub atomic.Pointer[Hub]
	// lookups bounds the reads of the store that callers who are not yet known can cause.
	lookups *rate.Limiter

	mu    sync.Mutex
	lines map[string]*Line
	// share starts to borrow sessions for a line. It is nil unless the Gate is open, and has peers.
	share func(name string, line *Line)
}

// Hub is what a Gate needs of its hub.
type Hub struct {
	Clusters *member.Client
	// Connected hears of each new session. It must not block.
	Connected func(name string)
	// Restore is the epoch of the hub's latest restore.
	Restore int64
	// Peers is nil if the hub can have no other replicas.
	Peers *peers.Peers
}

// New returns a Gate that asks agents to come back later until it is opened.
func New() *Gate {
	return &Gate{lookups: rate.NewLimiter(10, 50), lines: map[string]*Line{}}
}

// Open lets agents in. Every stored Cluster must have been passed to SetMember before.
// It also reaches those that have dialled other replicas. Both last until ctx ends.
func (g *Gate) Open(ctx context.Context, hub Hub) {
	g.hub.Store(&hub)
	context.AfterFunc(ctx, g.shut)
	if hub.Peers == nil {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.share = func(name string, line *Line) {
		go func() {
			ctx, cancel := until(ctx, line.gone)
			defer cancel()
			hub.borrow(ctx, name, line)
		}()
	}
	for name, line := range g.lines {
		g.share(name, line)
	}
}

// shut sends the agents away, so that they need not wait for the process to end before they dial another.
func (g *Gate) shut() {
	g.hub.Store(nil)
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, line := range g.lines {
		if own := line.read().own; own.Live() {
			own.Close()
		}
	}
}

// SetMember takes a member's new state, or nil once its Cluster is gone, which cuts its agent off.
func (g *Gate) SetMember(name string, state *member.State) {
	g.mu.Lock()
	defer g.mu.Unlock()
	line := g.lines[name]
	switch {
	case state == nil && line != nil:
		line.update(nil)
		delete(g.lines, name)
	case state != nil && state.Cluster.Spec.SyncMode == cluster.Pull:
		if line == nil {
			line = newLine()
			if g.lines[name] = line; g.share != nil {
				defer g.share(name, line)
			}
		}
		line.update(state.Cluster)
	}
}

// Line returns that of a member, or nil if it does not pull.
func (g *Gate) Line(name string) *Line {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.lines[name]
}

// DialAPI opens a connection that a member's agent passes on to its API server.
func (g *Gate) DialAPI(ctx context.Context, name string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, redialWait)
	defer cancel()
	if line := g.Line(name); line != nil {
		if conn, err := line.Open(ctx, tunnel.API); err == nil {
			return conn, nil
		}
	}
	return nil, member.ErrNoAgent
}

// Front takes agents' calls, and leaves all other requests to next.
func (g *Gate) Front(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != tunnel.Path {
			next.ServeHTTP(w, r)
			return
		}
		caller, err := tunnel.Identify(r)
		if err != nil {
			turnAway(w, http.StatusBadRequest, err)
			return
		}
		line, err := g.admit(r.Context(), caller)
		if _, refused := errors.AsType[refusal](err); refused {
			turnAway(w, http.StatusForbidden, err)
		} else if hub := g.hub.Load(); err != nil || hub == nil {
			turnAway(w, http.StatusServiceUnavailable, errBusy)
		} else {
			hub.accept(w, caller, line)
		}
	})
}

func (h *Hub) accept(w http.ResponseWriter, caller tunnel.Caller, line *Line) {
	session, err := tunnel.Accept(w, h.Restore)
	if err != nil {
		return
	}
	line.attach(&line.own, session, caller.Key)
	h.Connected(caller.Name)
	if h.Peers != nil {
		go h.hold(caller.Name, session)
	}
}

func turnAway(w http.ResponseWriter, status int, why error) {
	w.Header().Set("Connection", "close")
	http.Error(w, why.Error(), status)
}
