// Package agent is the process that serves one member from behind its firewall. It dials the hub,
// passes the hub's requests on to the member's API server, and delivers what the hub wants there.
package agent

import (
	"context"
	"crypto"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"atoll.dev/atoll/internal/agent/relay"
	"atoll.dev/atoll/internal/agent/state"
	"atoll.dev/atoll/internal/agent/tunnel"
	"atoll.dev/atoll/internal/moment"
	"atoll.dev/atoll/internal/phrase"
	"atoll.dev/atoll/internal/queue"
)

const (
	firstRedial = 100 * time.Millisecond
	// lastRedial is well within the time that a hub waits for an agent before it finds its member not Ready.
	lastRedial = 3 * time.Second
	// steadySession is how long a session must last for its end to be no sign of trouble.
	steadySession = 2 * time.Second
	// firstPatience is how long an address gets to answer, until a few tries have failed.
	firstPatience = 3 * time.Second
)

// Options say whom an agent serves.
type Options struct {
	// DataDir holds the agent's key and what the hub last wanted. It is created if it is missing.
	DataDir string
	// Token is needed until the hub has accepted it.
	Token string
	// Hub, if set, is the hub's address from now on, or several with commas between them.
	Hub string
	// Secret, if set, names a Secret in the member that holds the token, and the key in place of DataDir.
	Secret string
	// Member reaches the member, with all the rights that the hub is to have there.
	Member *rest.Config
	Log    *slog.Logger
}

// agent is a running agent.
type agent struct {
	log   *slog.Logger
	store *state.Store
	key   crypto.Signer
	// secret is nil unless Options name one.
	secret *keptSecret
	api    http.Handler
	keeper *relay.Keeper
	// stored is the enrolment that the hub last accepted, and wanted the one to present.
	stored, wanted enrolment
	// trusting orders the changes of both during a session.
	trusting sync.Mutex
	// address is the one of the hub's that was dialled last.
	address string
	dials   int
	// complaint is the last that was logged.
	complaint atomic.Value
}

// Run serves a member until ctx ends. It fails if the hub does not accept a new token, and outwaits all else.
func Run(ctx context.Context, options Options) error {
	store, err := state.Open(options.DataDir)
	if err != nil {
		return err
	}
	defer store.Close() //nolint:errcheck // Every write is on disk already.
	a := &agent{log: options.Log, store: store}
	if err = a.prepare(ctx, options); err == nil {
		parts, live := errgroup.WithContext(ctx)
		parts.Go(func() error { return a.keeper.Run(live) })
		parts.Go(func() error { return a.stayConnected(live) })
		err = parts.Wait()
	}
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return nil
	}
	return err
}

func (a *agent) stayConnected(ctx context.Context) error {
	for failures := 1; ; failures++ {
		session, err := a.dial(ctx, failures)
		if err == nil {
			began := time.Now()
			if err = a.serve(ctx, session); time.Since(began) > steadySession {
				failures = 1
			}
		} else if ctx.Err() == nil {
			err = a.weigh(err)
		}
		if err != nil {
			return err
		}
		if !moment.Sleep(ctx, wait.Jitter(queue.Backoff(failures, firstRedial, lastRedial), 0.3)) {
			return ctx.Err()
		}
	}
}

// dial tries the hub's next address. It is impatient at first, so as to pass over a replica that has frozen.
func (a *agent) dial(ctx context.Context, failures int) (*tunnel.Session, error) {
	ticket := a.wanted.ticket()
	addresses := strings.Split(ticket.Hub, ",")
	a.address = addresses[a.dials%len(addresses)]
	a.dials++
	ticket.Hub = a.address
	session, err := tunnel.Dial(ctx, ticket, a.wanted.Member, a.key, firstPatience*time.Duration(1+failures/4))
	if err == nil && a.wanted.Spent == a.stored.Spent && a.keeper.Follows(session.Restore) {
		session.Close()
		return nil, relay.ErrSuperseded
	}
	return session, err
}

// weigh returns an error if a failure to connect is the end of the agent.
func (a *agent) weigh(err error) error {
	refused := errors.Is(err, tunnel.ErrRefused)
	if (refused || errors.Is(err, tunnel.ErrImpostor)) && a.wanted.Spent != a.stored.Spent {
		return fmt.Errorf("cannot join %s as %s: %w", a.wanted.Token.Hub, a.wanted.Token.Name, err)
	}
	if !refused {
		a.complain("Cannot reach the hub, and will keep trying", err, "hub", a.wanted.Token.Hub)
		a.keeper.Resume()
		return nil
	}
	a.complain("Leaving the member as it is until the hub accepts this agent again", err)
	return a.keeper.Dismiss()
}

func (a *agent) serve(ctx context.Context, session *tunnel.Session) error {
	defer session.Close()
	trust := func(pin string) error { return a.trust(ctx, pin) }
	if err := trust(session.Pin); err != nil {
		return err
	}
	a.complaint.Store("")
	a.log.Info("Connected", "hub", a.address, "cluster", a.wanted.Token.Name)
	session.Serve(ctx, a.api, trust, func(conn net.Conn) {
		if err := a.keeper.Serve(ctx, conn); ctx.Err() == nil && !isHangUp(err) {
			a.complain("Cannot take the hub's orders", err)
		}
	})
	if ctx.Err() == nil {
		a.log.Info("Lost the connection to the hub")
	}
	return nil
}

// trust stores the enrolment with the pin of the hub's present authority, so that an earlier one counts no more.
func (a *agent) trust(ctx context.Context, pin string) error {
	a.trusting.Lock()
	defer a.trusting.Unlock()
	a.wanted.Token.Pin = pin
	if err := a.secret.keepPin(ctx, a.wanted); err != nil {
		// The member may be down, and the next session tries again.
		a.complain("Cannot keep the hub's authority in the agent's Secret", err)
	}
	return a.remember()
}

func isHangUp(err error) bool {
	return errors.Is(err, net.ErrClosed) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, context.Canceled)
}

// complain logs a trouble once, however long it lasts.
func (a *agent) complain(message string, err error, more ...any) {
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		err = failed.Err // The whole error names a local port, which differs on every try.
	}
	if why := phrase.Quote(err.Error()); a.complaint.Swap(why) != why {
		a.log.Warn(message, append(more, "why", why)...)
	}
}
