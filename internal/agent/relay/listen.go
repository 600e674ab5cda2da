package relay

import (
	"bytes"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/phrase"
)

// Bounds on what a report can put into the hub's store.
const (
	maxUID     = 128
	maxDigest  = 64
	maxMessage = 2 << 10
	maxFinal   = 16 << 10
)

// listen takes in reports until the call breaks.
func (s *StandIn) listen(c *call, w *wire) error {
	for {
		line, err := read[answer](w)
		switch {
		case err != nil:
			return err
		case line.Recheck:
			s.options.Recheck()
		case line.Report != nil:
			s.hear(c, line.Report.Number, line.Report.Version, line.Report.vetted())
		}
	}
}

func (s *StandIn) hear(c *call, number, version uint64, report deliver.Report) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := c.numbered[number]
	if s.call != c || e == nil {
		// If it is about a holding that has yet to be claimed, what the agent listed is out of date.
		if number-1 < uint64(len(c.holdings)) {
			c.holdings[number-1].Version = 0
		}
		return
	}
	switch last := e.heard.Live; {
	case !e.want.Show:
		report.Live = nil
	case last != nil && report.Live != nil && bytes.Equal(last.JSON, report.Live.JSON):
		report.Live = last // Its users tell a change by the pointer.
	}
	if s.weight -= weigh(e.heard); s.weight+weigh(report) > object.MostKeptBytes {
		report = deliver.Report{Phase: deliver.Stuck, Message: fmt.Sprintf("has an agent whose reports are over the limit of %d MiB", object.MostKeptBytes>>20)}
	}
	s.weight += weigh(report)
	if e.report.Phase < deliver.Done && report.Phase >= deliver.Done {
		s.progressed = time.Now()
	}
	// An agent that has lost its folder learns these from the hub again.
	note(&e.past, report)
	e.heard, e.version = report, version
	s.tell(e, report)
}

// weigh counts the parts of a report that have no small bound of their own.
func weigh(report deliver.Report) int { return len(report.Seen.Status) + report.Live.Weight() }

// note adds to past what a report shows of the copy, and reports whether any of it is new.
func note(past *deliver.Past, report deliver.Report) bool {
	before := *past
	if report.UID != "" {
		past.UID = report.UID
	}
	if report.Present && report.Seen.Finished && !past.Final.Finished {
		past.Final = report.Seen
	}
	return *past != before
}

// vetted returns a report that is as safe to use as one that the hub has made itself.
func (r *report) vetted() deliver.Report {
	vetted, seen := r.Report, &r.Report.Seen
	vetted.Message, vetted.Seen.Problem, vetted.Live = printable(vetted.Message), printable(seen.Problem), nil
	if len(vetted.Digest) > maxDigest {
		vetted.Digest = ""
	}
	// The engine would take any other for its own word.
	if !vetted.Reason.IsDeliverers() {
		vetted.Reason = deliver.Other
	}
	var err error
	if r.Live != nil {
		vetted.Live, err = object.Parse(r.Live)
	}
	if err != nil || vetted.Phase < deliver.Working || vetted.Phase > deliver.Stuck || len(vetted.UID) > maxUID ||
		seen.Finished && len(seen.Status) > maxFinal || seen.Status != "" && !jsontext.Value(seen.Status).IsValid(object.Trusting) {
		return deliver.Report{Phase: deliver.Stuck, Message: "has an agent whose report makes no sense; run one of the hub's release"}
	}
	return vetted
}

// printable spares an honest message, which may be a quotation and some words more, a second shortening.
func printable(text string) string {
	if len(text) > maxMessage {
		return phrase.Quote(text)
	}
	return phrase.Line(text)
}
