package cache

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/view/store"
)

// Requests wait for a feed's first list until the member has been silent for patience, or for longestWait in all.
const (
	patience    = 1500 * time.Millisecond
	longestWait = 30 * time.Second
)

var errListing = errors.New("the hub is waiting for its list")

// feed keeps one namespace of one cluster, or all of them, current in a store. It outlasts connections.
type feed struct {
	store              *store.Store
	crowd              *crowd
	cluster, namespace string
	born               time.Time
	// tried is closed once the first list has ended, well or not.
	tried chan struct{}

	// conn and cancel belong to the cache's lock.
	conn   *member.Conn
	cancel context.CancelFunc

	// mu is held while the store is written to, so that nothing is after stop.
	mu     sync.Mutex
	heard  time.Time
	listed bool
	blind  error
	progress
}

func (k *Kind) newFeed(cluster, namespace string) *feed {
	now := time.Now()
	return &feed{
		store: k.Store, crowd: k.cache.crowd, cluster: cluster, namespace: namespace, born: now, heard: now,
		tried: make(chan struct{}), cancel: func() {}, blind: errListing,
	}
}

// connect moves the feed to a member's present connection, if it is not there.
func (f *feed) connect(life context.Context, state *member.State) {
	if state.Conn != nil && state.Conn == f.conn {
		return
	}
	f.stop()
	f.conn = state.Conn
	switch {
	case state.Conn != nil:
		var ctx context.Context
		ctx, f.cancel = context.WithCancel(life)
		f.see(ctx, errListing)
		r := &reader{feed: f, client: state.Conn.Client(), parser: f.store.Kind.Parser(f.cluster)}
		go r.run(ctx)
	case state.Probed:
		f.see(life, errors.New(state.Why))
	}
}

func (f *feed) stop() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.cancel()
	f.blind, f.idle = cmp.Or(f.blind, errListing), time.Time{}
	f.wake()
}

// write runs a change to the store, unless the reader whose context it is given has been stopped.
func (f *feed) write(ctx context.Context, change func() error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	f.heard = time.Now()
	return change()
}

// see records why the feed cannot see its member, or with nil that it can.
func (f *feed) see(ctx context.Context, blind error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if ctx.Err() != nil {
		return
	}
	f.blind, f.listed, f.heard = blind, f.listed || blind == nil, time.Now()
	f.wake()
	select {
	case <-f.tried:
	default:
		if !errors.Is(blind, errListing) {
			close(f.tried)
		}
	}
}

func (f *feed) sight() (listed bool, blind error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.listed, f.blind
}

// worthWaiting returns how much longer a request waits for the first list, unless more of it arrives.
func (f *feed) worthWaiting() time.Duration {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.listed {
		return 0
	}
	return min(patience-time.Since(f.heard), longestWait-time.Since(f.born))
}

func (f *feed) await(ctx context.Context) {
	for {
		left := f.worthWaiting()
		if left <= 0 {
			return
		}
		select {
		case <-f.tried:
			return
		case <-ctx.Done():
			return
		case <-time.After(left):
		}
	}
}
