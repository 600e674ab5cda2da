package engine

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
)

// sharing indexes the ledgers by slot, since several sources may list one object on one cluster.
// The first claim on a slot gives the member its orders. The others follow it if they ask for
// the same, and say so if they do not. Only the last to leave removes the object.
type sharing struct {
	// turn is held from reading a slot's claims to acting on them, and so around calls to deliverers.
	turn sync.Mutex
	// mu is for deliverers, which call back under locks of their own. Writers hold both.
	mu     sync.RWMutex
	claims map[slot][]claim
	// live is set in a fork, which copies a slot's claims only when it comes to them. A fork has one goroutine.
	live *sharing
}

// of returns the claims on a slot, in order. It needs either lock.
func (s *sharing) of(at slot) []claim {
	claims, known := s.claims[at]
	if !known && s.live != nil {
		s.live.mu.RLock()
		defer s.live.mu.RUnlock()
		claims = slices.Clone(s.live.claims[at])
		s.claims[at] = claims
	}
	return claims
}

// set needs both locks.
func (s *sharing) set(at slot, claims []claim) {
	if s.claims[at] = claims; len(claims) == 0 && s.live == nil {
		delete(s.claims, at)
	}
}

// claim is one source's place in a slot.
type claim struct {
	source   object.Key
	standing standing
	rank     int32
	// had says that the source has had the object, and show that it wants to see all of it.
	had, show bool
	// clashes says that its status names the first claim's source.
	clashes bool
	// refused is when the member last turned down the executor of a source that has never had the object.
	refused time.Time
	// pause is how long news from the member gathers before the source hears of it.
	pause time.Duration
}

// standing orders claims before their rank does.
type standing int8

const (
	asked standing = iota
	// automatic is the claim of an object that goes everywhere unasked.
	automatic
	watching
)

func claimOf(record *binding.Record, c *binding.Copy) claim {
	made := claim{source: record.Source.Key(), standing: asked, rank: c.Rank, had: c.UID != ""}
	// A pass costs as much as the ledger is long, so one for each report would cost its square.
	made.pause = time.Duration(len(record.Ledger)/32) * 4 * time.Millisecond
	if c.Watched {
		made.standing = watching
	} else if record.Rules.Everywhere && record.Rules.Claim.ID == "" {
		made.standing = automatic
	}
	return made
}

func (c claim) compare(other claim) int {
	return cmp.Or(cmp.Compare(c.place(), other.place()), cmp.Compare(c.rank, other.rank), c.source.Compare(other.source))
}

// place puts a source that may not write the object behind all others, so that it blocks none.
func (c claim) place() standing {
	if !c.refused.IsZero() {
		return watching + 1
	}
	return c.standing
}

// tellAll wakes the sources that have a claim on a slot.
func (e *Engine) tellAll(at slot) {
	e.sharing.mu.RLock()
	defer e.sharing.mu.RUnlock()
	for _, c := range e.sharing.of(at) {
		e.queue.AddAfter(c.pause, queue.Routine, c.source)
	}
}

// nextRank returns the rank that puts a source behind every other.
func (s *sharing) nextRank(at slot, source object.Key) (rank int32) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, c := range s.of(at) {
		if c.source != source {
			rank = max(rank, c.rank+1)
		}
	}
	return rank
}

// find needs either lock.
func (s *sharing) find(at slot, source object.Key) int {
	return slices.IndexFunc(s.of(at), func(c claim) bool { return c.source == source })
}

// replace enters a source's claim or, given none, withdraws it. It needs turn.
//
// It wakes only those to whom that makes a difference, since any number may share a Namespace.
func (e *Engine) replace(at slot, source object.Key, with ...claim) {
	claims, i := e.sharing.of(at), e.sharing.find(at, source)
	if i < 0 && len(with) == 0 || i >= 0 && slices.Equal(claims[i:i+1], with) {
		return
	}
	e.sharing.mu.Lock()
	defer e.sharing.mu.Unlock()
	if i >= 0 {
		claims = slices.Delete(claims, i, i+1)
	}
	for _, c := range with {
		place, _ := slices.BinarySearchFunc(claims, c, claim.compare)
		claims = slices.Insert(claims, place, c)
	}
	if e.sharing.set(at, claims); len(claims) == 0 {
		return
	}
	newLeader := (i == 0) != (claims[0].source == source)
	for place, c := range claims {
		if (place == 0 || newLeader && c.clashes) && c.source != source {
			e.queue.Add(queue.Routine, c.source)
		}
	}
}

// indexClaims follows a change of record, and ends the members' work on what no ledger lists any more.
func (e *Engine) indexClaims(source object.Key, last, next *binding.Record, peers map[string]peer) {
	e.sharing.turn.Lock()
	defer e.sharing.turn.Unlock()
	for ref, c := range next.Copies() {
		at := slot{ref.Key(), c.Cluster}
		e.replace(at, source, e.sharing.renewed(at, next, c))
	}
	for ref, c := range last.Copies() {
		if at := (slot{ref.Key(), c.Cluster}); next == nil || next.Ledger.Find(at.object, at.cluster) == nil {
			e.replace(at, source)
			if member, joined := peers[at.cluster]; joined && len(e.sharing.of(at)) == 0 {
				member.deliverer.Forget(at.object)
			}
		}
	}
}

// renewed is like claimOf, and keeps what only a dispatch can tell. It needs turn.
func (s *sharing) renewed(at slot, record *binding.Record, c *binding.Copy) claim {
	made := claimOf(record, c)
	if i := s.find(at, made.source); i >= 0 {
		last := s.of(at)[i]
		made.show, made.clashes, made.refused = last.show, last.clashes, last.refused
	}
	return made
}

// inherited reports whether another source would keep an object that this one gives up. An object
// that is to be left running does not pass to a source that never had it. It needs turn.
func (p *pass) inherited(at slot, action deliver.Action) bool {
	claims := p.sharing.of(at)
	return slices.ContainsFunc(claims, func(c claim) bool {
		return c.source != p.key && c.place() < watching && (action == deliver.Delete || c.had || c == claims[0])
	})
}

// order hands a want to the member if it is this source's to give, and returns its state.
func (p *pass) order(c *Copy, past deliver.Past) deliver.Report {
	at, deliverer := slot{c.Want.Key(), c.Cluster}, p.fleet.peers[c.Cluster].deliverer
	p.sharing.turn.Lock()
	defer p.sharing.turn.Unlock()

	if c.Want.Action.Removes() && c.Want.Hold == "" && p.inherited(at, c.Want.Action) {
		// At once, so that two which leave together do not each count on the other.
		p.replace(at, p.key)
		return deliver.Report{Phase: deliver.Done}
	}
	// Only now is it certain that the deletion falls to this source.
	if c.Want.Action == deliver.Delete && c.Want.Hold == "" && kind.IsContainer(c.Want.GroupKind()) &&
		p.waitFor(place{cluster: c.Cluster, container: at.object}) {
		c.Want.Hold = holdOccupied
	}
	mine := p.sharing.renewed(at, p.record, c.Entry)
	mine.show = c.Want.Show
	p.retryRefused(at, &mine)
	p.replace(at, p.key, mine)

	claims, want := p.sharing.of(at), c.Want
	if len(claims) == 1 {
		return deliverer.Set(want, past, p.urgency)
	}
	given, report := deliverer.Report(at.object)
	if leader := claims[0].source; leader != p.key {
		report = follow(mine, want, leader, given, report)
		mine.clashes = strings.HasPrefix(report.Message, atoll.Clash)
		p.replace(at, p.key, mine)
		return report
	}

	want.Show, past.Unsent = slices.ContainsFunc(claims, func(c claim) bool { return c.show }), false
	if given.Manifest.Same(want.Manifest) && reflect.DeepEqual(given.Method, want.Method) {
		// A new leader that asks for the same disturbs neither the member nor the others.
		want.Manifest, want.Method = given.Manifest, given.Method
	}
	if given != want {
		p.tellAll(at)
	}
	report = deliverer.Set(want, past, p.urgency)
	p.noteRefusal(at, mine, report)
	return report
}

// follow returns the state of a want for an object whose orders are another source's.
func follow(mine claim, want deliver.Want, leader object.Key, given deliver.Want, report deliver.Report) deliver.Report {
	clash := func(how string) deliver.Report {
		return deliver.Report{Phase: deliver.Stuck, Message: atoll.Clash + " " + leader.String() + ", which " + how}
	}
	switch {
	case want.Action.Removes():
		return deliver.Report{Phase: deliver.Stuck, Message: want.Hold}
	case given == deliver.Want{}:
		return deliver.Report{}
	case want.Executor != "" && want.Executor != given.Executor:
		// The member has checked only the leader's rights.
		return clash("has another executor")
	case want.Show && !given.Show:
		return deliver.Report{Phase: deliver.Working}
	case want.Action == deliver.Observe && report.Phase != deliver.Unknown && report.Live != nil:
		return deliver.Report{Phase: deliver.Done, Present: true, Seen: report.Seen, Live: report.Live}
	case want.Action == deliver.Observe:
		return deliver.Report{Phase: report.Phase, Message: report.Message}
	case given.Action == deliver.Observe, given.Action.Removes() && given.Hold == "":
		// The leader has yet to give its orders.
		return deliver.Report{Phase: deliver.Working}
	case mine.standing == automatic:
		return deliver.Report{Phase: report.Phase, Message: report.Message, Present: report.Present, Seen: report.Seen}
	case want.Manifest == nil:
		return deliver.Report{Phase: deliver.Stuck, Message: want.Hold}
	case given.Manifest == nil || given.Manifest.Digest != want.Manifest.Digest:
		return clash("came first and asks for something else")
	case !given.Method.Covers(want.Method):
		return clash("came first and has another update strategy")
	case want.Adopt && !given.Adopt && strings.Contains(report.Message, atoll.Stranger):
		return clash("came first and does not take it over")
	}
	return report
}
