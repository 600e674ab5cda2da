package relay

import (
	"context"
	"net"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
)

const (
	// grace is how long reports stand after a call has broken, so that a passing break changes no status.
	grace = 2 * time.Second
	// patience outlasts the longest that a Deliverer stays Working on one want.
	patience = time.Minute

	whyBroken     = "is unreachable: the link to its agent has broken"
	whySuperseded = "has an agent that has since served a restored hub or a later leader; stop this hub, or back it up and restore it"
	whySilent     = "has an agent that does not report; see the agent's log"
)

// StandIn is the hub's Deliverer for a member that pulls. Its methods are those of deliver.Deliverer.
type StandIn struct {
	options deliver.Options
	cluster types.UID
	epoch   Epoch
	dial    func(context.Context) (net.Conn, error)

	mu      sync.Mutex
	entries map[object.Key]*entry
	// hangUp ends the calling, and is nil unless the member is Ready.
	hangUp context.CancelFunc
	call   *call // nil between calls
	agent  Agent // as it last answered
	calls  int   // how many have begun
	// away is why every want is Stuck, if it is.
	away string
	// progressed is when the agent last settled a want.
	progressed time.Time
	// weight is that of all that was heard of the entries.
	weight int
}

// entry is one object's want and state.
type entry struct {
	want     deliver.Want
	past     deliver.Past
	priority queue.Priority
	since    time.Time
	report   deliver.Report
	// number is that of the want in the present call, or zero until it is sent. tag is that of the last order sent.
	number, tag uint64
	// heard is the agent's last word on that order, if version is not zero.
	heard   deliver.Report
	version uint64
}

// NewStandIn returns the StandIn for a Cluster. dial waits for its agent, and opens a stream to its Keeper.
func NewStandIn(options deliver.Options, cluster types.UID, epoch Epoch, dial func(context.Context) (net.Conn, error)) *StandIn {
	return &StandIn{options: options, cluster: cluster, epoch: epoch, dial: dial, entries: map[object.Key]*entry{}}
}

// Agent returns what the agent last said of itself, which is nothing until it has answered a call.
func (s *StandIn) Agent() Agent {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.agent
}

// Run works until ctx ends.
func (s *StandIn) Run(ctx context.Context) {
	defer s.Disconnect("is no longer served")
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-time.After(patience / 4):
			s.markOverdue(now)
		}
	}
}

// markOverdue keeps an agent that answers probes and nothing else from holding up an unjoin.
func (s *StandIn) markOverdue(now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hangUp == nil || now.Sub(s.progressed) < patience {
		return
	}
	for _, e := range s.entries {
		if e.report.Phase < deliver.Done && now.Sub(e.since) >= patience {
			s.tell(e, deliver.Report{Phase: deliver.Stuck, Message: whySilent})
		}
	}
}

// Connect starts to call the agent, whose member has been found Ready and to be the right one.
func (s *StandIn) Connect(mirror.Client) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hangUp == nil {
		ctx, cancel := context.WithCancel(context.Background())
		s.hangUp, s.away, s.progressed = cancel, "", time.Now()
		go s.keepCalling(ctx)
	}
}

// Disconnect ends the calling until the next Connect. Every want is then Stuck for the given reason.
func (s *StandIn) Disconnect(why string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hangUp != nil {
		s.hangUp()
	}
	s.hangUp, s.call = nil, nil
	s.loseSight(why)
}

func (s *StandIn) loseSight(why string) {
	s.away = why
	for _, e := range s.entries {
		s.tell(e, deliver.Report{Phase: deliver.Stuck, Message: why})
	}
}

// Set replaces the want for an object and returns its state. past counts only the first time.
func (s *StandIn) Set(want deliver.Want, past deliver.Past, priority queue.Priority) deliver.Report {
	key := want.Key()
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.entries[key]
	switch {
	case e == nil:
		e = &entry{past: past}
		s.entries[key] = e
	case e.want == want:
		return e.report
	}
	e.want, e.priority, e.since = want, priority, time.Now()
	s.call.withdraw(e)

	switch {
	case s.away != "":
		e.report = deliver.Report{Phase: deliver.Stuck, Message: s.away}
	case e.report.Phase != deliver.Unknown || past.Unsent:
		e.report.Reopen()
	}
	return e.report
}

// Report returns an object's want and its state.
func (s *StandIn) Report(key object.Key) (deliver.Want, deliver.Report) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if e := s.entries[key]; e != nil {
		return e.want, e.report
	}
	return deliver.Want{}, deliver.Report{}
}

// Forget ends all work on an object, and leaves it as it is.
// Between calls the agent need not hear of it: what ends a want is one that does not outlast its call.
func (s *StandIn) Forget(key object.Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.entries[key]
	if e == nil {
		return
	}
	s.weight -= weigh(e.heard)
	if delete(s.entries, key); s.call != nil {
		s.call.forgotten.Insert(key)
		s.call.withdraw(e)
	}
}

func (s *StandIn) tell(e *entry, report deliver.Report) {
	if e.report != report {
		e.report = report
		s.options.Changed(e.want.Key())
	}
}
