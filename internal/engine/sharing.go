package engine

import (
	"reflect"
	"time"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/engine/claims"
	"atoll.dev/atoll/internal/engine/occupancy"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/moment"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
)

// refusalPause is how long a refused source waits behind one that does not write the object either.
const refusalPause = 30 * time.Second

// tellAll wakes the sources that have a claim on a slot. Deliverers call it under locks of their own.
func (e *Engine) tellAll(at slot) {
	for c := range e.claims.Line(at.object, at.cluster).All() {
		e.queue.AddAfter(c.Pause, queue.Routine, c.Source)
	}
}

// contest is the claims on one slot, as one source changes them. It lasts only while Engine.ordering is held.
type contest struct {
	engine *Engine
	at     slot
	source object.Key
	claims.Line
}

func (e *Engine) contest(at slot, source object.Key) contest {
	return contest{e, at, source, e.claims.Line(at.object, at.cluster)}
}

func (c *contest) enter(mine claims.Claim) { c.replace(c.With(mine)) }
func (c *contest) withdraw()               { c.replace(c.Without(c.source)) }

func (c *contest) replace(next claims.Line, changed bool) {
	if changed {
		c.engine.claims.Set(c.at.object, c.at.cluster, next)
		if others := next.Concerned(c.Line, c.source); len(others) > 0 {
			c.engine.queue.Add(queue.Routine, others...)
		}
		c.Line = next
	}
}

// inherited reports whether another source would keep an object that this one gives up. An object
// that is to be left running does not pass to a source that never had it.
func (c *contest) inherited(action deliver.Action) bool {
	return c.Any(func(other claims.Claim) bool {
		return other.Source != c.source && other.Writes() && (action == deliver.Delete || other.Had || other == c.First())
	})
}

// indexClaims follows the changes to a source's record, and ends the members' work on what no ledger lists any more.
func (e *Engine) indexClaims(source object.Key, next *binding.Record, changes []binding.Pair, peers map[string]peer) {
	e.ordering.Lock()
	defer e.ordering.Unlock()
	for _, pair := range changes {
		listed := pair.Either()
		line := e.contest(slot{listed.Object.Key(), listed.Cluster}, source)
		if pair.After.Copy != nil {
			line.enter(line.Renew(next, listed.Copy))
			continue
		}
		line.withdraw()
		if member, joined := peers[listed.Cluster]; joined && len(line.Line) == 0 {
			member.deliverer.Forget(line.at.object)
		}
	}
}

// order hands a want to the member if it is this source's to give, and returns its state.
func (p *pass) order(c *Copy, past deliver.Past) deliver.Report {
	p.ordering.Lock()
	defer p.ordering.Unlock()
	line, deliverer := p.contest(slot{c.Want.Key(), c.Cluster}, p.key), p.fleet.peers[c.Cluster].deliverer

	if c.Want.Action.Removes() && c.Want.Hold == "" && line.inherited(c.Want.Action) {
		// At once, so that two which leave together do not each count on the other.
		line.withdraw()
		return deliver.Report{Phase: deliver.Done}
	}
	// Only now is it certain that the deletion falls to this source.
	if c.Want.Action == deliver.Delete && c.Want.Hold == "" && kind.IsContainer(c.Want.GroupKind()) && p.waitFor(c.Cluster, occupancy.In(line.at.object)) {
		c.Want.Hold = holdOccupied
	}
	mine := line.Renew(p.record, c.Entry)
	mine.Show, mine.Pause = c.Want.Show, p.newsPause
	p.retryRefused(line.Line, &mine)
	line.enter(mine)

	want := c.Want
	if len(line.Line) == 1 {
		return deliverer.Set(want, past, p.urgency)
	}
	given, report := deliverer.Report(line.at.object)
	if leader := line.First().Source; leader != p.key {
		report = follow(mine, want, leader, given, report)
		mine.Clashes = report.Reason == deliver.Clash
		line.enter(mine)
		return report
	}

	want.Show, past.Unsent = line.Any(func(c claims.Claim) bool { return c.Show }), false
	if given.Manifest.Same(want.Manifest) && reflect.DeepEqual(given.Method, want.Method) {
		// A new leader that asks for the same disturbs neither the member nor the others.
		want.Manifest, want.Method = given.Manifest, given.Method
	}
	if given != want {
		p.tellAll(line.at)
	}
	report = deliverer.Set(want, past, p.urgency)
	p.noteRefusal(&mine, report)
	line.enter(mine)
	return report
}

// noteRefusal takes in whether the member refuses the executor of the source that leads.
func (p *pass) noteRefusal(mine *claims.Claim, report deliver.Report) {
	switch {
	case report.Reason == deliver.ExecutorRefused && !mine.Had:
		mine.Refused, p.due = p.now, moment.Earliest(p.due, p.now.Add(refusalPause))
	case report.Phase >= deliver.Done:
		mine.Refused = time.Time{}
	}
}

// retryRefused gives a refused source another turn if nobody else writes the object, since only
// the leader's rights are checked and they may have changed.
func (p *pass) retryRefused(line claims.Line, mine *claims.Claim) {
	if mine.Refused.IsZero() || line.First().Source == p.key || line.First().Writes() {
		return
	}
	if due := mine.Refused.Add(refusalPause); p.now.Before(due) {
		p.due = moment.Earliest(p.due, due)
	} else {
		mine.Refused = time.Time{}
	}
}

// follow returns the state of a want for an object whose orders are another source's.
func follow(mine claims.Claim, want deliver.Want, leader object.Key, given deliver.Want, report deliver.Report) deliver.Report {
	clash := func(how string) deliver.Report {
		return deliver.Report{Phase: deliver.Stuck, Reason: deliver.Clash, Message: "the object is also placed by " + leader.String() + ", which " + how}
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
		return deliver.Report{Phase: report.Phase, Reason: report.Reason, Message: report.Message}
	case given.Action == deliver.Observe, given.Action.Removes() && given.Hold == "":
		// The leader has yet to give its orders.
		return deliver.Report{Phase: deliver.Working}
	case mine.Automatic():
		return deliver.Report{Phase: report.Phase, Reason: report.Reason, Message: report.Message, Present: report.Present, Seen: report.Seen}
	case want.Manifest == nil:
		return deliver.Report{Phase: deliver.Stuck, Message: want.Hold}
	case given.Manifest == nil || given.Manifest.Digest != want.Manifest.Digest:
		return clash("came first and asks for something else")
	case !given.Method.Covers(want.Method):
		return clash("came first and has another update strategy")
	case want.Adopt && !given.Adopt && report.Reason == deliver.Stranger:
		return clash("came first and does not take it over")
	}
	return report
}
