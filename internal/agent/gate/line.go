package gate

import (
	"context"
	"net"
	"sync"

	"golang.org/x/time/rate"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/internal/agent/tunnel"
)

// Line leads to the agent of one Cluster, through whichever session it has, with whichever replica.
type Line struct {
	// pace bounds how often the agent may connect.
	pace *rate.Limiter
	// gone is closed when the Cluster is.
	gone chan struct{}

	mu sync.Mutex
	lineState
}

type lineState struct {
	// cluster is nil once it is gone.
	cluster *cluster.Cluster
	// own is a session that the agent has dialled, and borrowed one that another replica lends. Either may be nil.
	own, borrowed *tunnel.Session
	// changed is closed and replaced when any of the above changes.
	changed chan struct{}
}

func newLine() *Line {
	return &Line{pace: rate.NewLimiter(2, 20), gone: make(chan struct{}), lineState: lineState{changed: make(chan struct{})}}
}

func keyOf(c *cluster.Cluster) string {
	if c == nil {
		return ""
	}
	return c.Annotations[atoll.AgentKeyAnnotation]
}

// Open waits for the agent to be connected, and opens a stream to it.
func (l *Line) Open(ctx context.Context, purpose tunnel.Purpose) (net.Conn, error) {
	for {
		now := l.read()
		for _, session := range []*tunnel.Session{now.own, now.borrowed} {
			if !session.Live() {
				continue
			}
			if conn, err := session.Open(purpose); err == nil {
				return conn, nil
			}
			session.Close()
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-now.changed:
		}
	}
}

func (l *Line) read() lineState {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.lineState
}

// update ends the sessions of a key that is no longer the Cluster's.
func (l *Line) update(c *cluster.Cluster) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if keyOf(c) != keyOf(l.cluster) {
		replace(&l.own, nil)
		replace(&l.borrowed, nil)
	}
	if l.cluster = c; c == nil {
		close(l.gone)
	}
	l.announce()
}

// attach puts a session in place of the last, which its agent may have lost without the hub noticing.
func (l *Line) attach(place **tunnel.Session, session *tunnel.Session, key string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if keyOf(l.cluster) != key {
		session.Close()
		return
	}
	replace(place, session)
	l.announce()
}

func replace(place **tunnel.Session, session *tunnel.Session) {
	if *place != nil {
		(*place).Close()
	}
	*place = session
}

func (l *Line) announce() {
	close(l.changed)
	l.changed = make(chan struct{})
}

// awaitKey reports whether the Cluster has come to bear a key before ctx ended.
func (l *Line) awaitKey(ctx context.Context, key string) bool {
	for {
		now := l.read()
		if keyOf(now.cluster) == key {
			return true
		}
		select {
		case <-ctx.Done():
			return false
		case <-now.changed:
		}
	}
}
