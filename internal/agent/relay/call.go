package relay

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/moment"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/phrase"
	"atoll.dev/atoll/internal/queue"
)

const (
	firstRedial = 50 * time.Millisecond
	// lastRedial is within grace, so that an agent that fails on one order does not unsettle the reports on all others.
	lastRedial = time.Second
	// maxHoldings bounds what an agent can make the hub remember. What it lists beyond that is sent again.
	maxHoldings = 250_000
	// ordersAtOnce bounds the work that is done under the StandIn's lock.
	ordersAtOnce = 256
)

// call is the hub's side of one call. The StandIn's lock guards it.
type call struct {
	// due has the keys that the agent is yet to be told about. Of those, forgotten were forgotten meanwhile.
	due       *backlog
	forgotten sets.Set[object.Key]
	// holdings is what the agent listed, and places the index of each key that has not been spoken of since.
	holdings []holding
	places   map[uint64]int
	// sweeping says that the time to speak of them is up.
	sweeping bool
	// numbered has the wants on which a report counts, and last is the highest number in use.
	numbered map[uint64]*entry
	last     uint64
	// recipes has the id of each recipe that was met, and taught those that were sent.
	recipes map[kind.Recipe]uint64
	taught  sets.Set[uint64]
}

// withdraw makes reports on an entry's last order count no more, and has the agent told.
func (c *call) withdraw(e *entry) {
	if c != nil {
		delete(c.numbered, e.number)
		e.number = 0
		c.due.add(e.want.Key())
	}
}

func (s *StandIn) keepCalling(ctx context.Context) {
	for failures := 1; ; failures++ {
		began := time.Now()
		if s.converse(ctx); time.Since(began) > lastRedial {
			failures = 1
		}
		if !moment.Sleep(ctx, queue.Backoff(failures, firstRedial, lastRedial)) {
			return
		}
	}
}

// converse holds one call. Unless it passed a limit, why it ended is for the agent to log, and for the member's probes to find.
func (s *StandIn) converse(ctx context.Context) {
	conn, err := s.dial(ctx)
	if err != nil {
		return
	}
	defer conn.Close()
	sides, live := errgroup.WithContext(ctx)
	defer context.AfterFunc(live, func() { _ = conn.Close() })()
	w := newWire(conn)
	sides.Go(func() error {
		c, err := s.greet(w)
		if err != nil || !s.begin(ctx, c) {
			return errors.Join(err, ctx.Err())
		}
		defer s.end(ctx, c)
		defer time.AfterFunc(sweepAfter, func() { s.sweepNow(c) }).Stop()
		sides.Go(func() error { return c.due.drain(live, func(keys []object.Key) error { return s.send(c, w, keys) }) })
		return s.listen(c, w)
	})
	if errors.Is(sides.Wait(), object.ErrTooLarge) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if ctx.Err() == nil {
			s.loseSight("has an agent that was cut off: " + object.ErrTooLarge.Error())
		}
	}
}

func (s *StandIn) greet(w *wire) (*call, error) {
	if err := write(w, hello{Mark: s.options.Mark, Cluster: s.cluster, Epoch: s.epoch}); err != nil {
		return nil, err
	}
	c := &call{
		due: newBacklog(), forgotten: sets.Set[object.Key]{}, places: map[uint64]int{}, numbered: map[uint64]*entry{},
		recipes: map[kind.Recipe]uint64{{}: 0}, taught: sets.New[uint64](0),
	}
	for {
		line, err := read[answer](w)
		if err != nil {
			return nil, err
		}
		if line.Holding == nil {
			return c, s.meet(ptr.Deref(line.Agent, Agent{}))
		}
		if c.last++; len(c.holdings) < maxHoldings {
			c.places[line.Holding.Key] = len(c.holdings)
			c.holdings = append(c.holdings, *line.Holding)
		}
	}
}

// meet takes note of who has answered, and fails if it takes no orders.
func (s *StandIn) meet(agent Agent) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	agent.Version = phrase.Quote(agent.Version)
	if s.agent = agent; agent.Refuses {
		s.loseSight(whySuperseded)
		return ErrSuperseded
	}
	return nil
}

// begin makes c the present call, with every want due: first those that others must wait for.
func (s *StandIn) begin(ctx context.Context, c *call) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() != nil {
		return false
	}
	s.call, s.away = c, ""
	s.calls++
	for _, containers := range []bool{true, false} {
		for key, e := range s.entries {
			if kind.IsContainer(key.GroupKind()) == containers {
				c.withdraw(e)
			}
		}
	}
	return true
}

func (s *StandIn) end(ctx context.Context, c *call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.call != c {
		return
	}
	s.call = nil
	calls := s.calls
	time.AfterFunc(grace, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.calls == calls && ctx.Err() == nil {
			s.loseSight(whyBroken)
		}
	})
}

func (s *StandIn) send(c *call, w *wire, keys []object.Key) error {
	for some := range slices.Chunk(keys, ordersAtOnce) {
		if err := write(w, s.compose(c, some)...); err != nil {
			return err
		}
	}
	return write(w, s.sweep(c)...)
}

// compose returns what the agent must be told about some keys.
func (s *StandIn) compose(c *call, keys []object.Key) (lines []command) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.call != c {
		return nil
	}
	for _, key := range keys {
		held, number := c.claim(key)
		if c.forgotten.Has(key) {
			c.forgotten.Delete(key)
			lines, held = append(lines, command{Forget: &key}), holding{}
		}
		if e := s.entries[key]; e != nil && e.number == 0 {
			lines = append(lines, s.instruct(c, e, held, number)...)
		}
	}
	return lines
}

// claim returns what the agent listed for a key, and under which number, the first time that it is asked.
func (c *call) claim(key object.Key) (holding, uint64) {
	if len(c.places) == 0 {
		return holding{}, 0
	}
	id := sum(key)
	i, listed := c.places[id]
	if !listed {
		return holding{}, 0
	}
	delete(c.places, id)
	return c.holdings[i], uint64(i) + 1 //nolint:gosec // An index is not negative.
}

// instruct numbers a want, and returns the least that brings the agent and the hub to agree on it.
func (s *StandIn) instruct(c *call, e *entry, held holding, number uint64) (lines []command) {
	r := recipe{Recipe: e.want.Rules.Recipe()}
	r.ID = c.identify(r.Recipe)
	o := newOrder(e.want, r.ID)
	if heard := e.tag == held.Tag && e.version != 0 && e.version == held.Version; heard && o.Tag == held.Tag {
		e.number, c.numbered[number] = number, e
		s.tell(e, e.heard)
		return nil
	}

	c.last++
	e.number, e.tag, e.version, c.numbered[c.last] = c.last, o.Tag, 0, e
	if o.Tag == held.Tag {
		return []command{{Ask: new(e.want.Key()), Number: e.number}}
	}
	if !c.taught.Has(r.ID) {
		c.taught.Insert(r.ID)
		lines = append(lines, command{Recipe: &r})
	}
	o.Past, o.Priority, e.past.Unsent = e.past, e.priority, false
	return append(lines, command{Order: o, Number: e.number})
}

func (c *call) identify(r kind.Recipe) uint64 {
	id, met := c.recipes[r]
	if !met {
		id = sum(r)
		c.recipes[r] = id
	}
	return id
}
