package trial

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"atoll.dev/atoll/campaign/internal/check"
	"atoll.dev/atoll/campaign/internal/history"
)

// mostShown bounds the violations that a Failure spells out.
const mostShown = 10

// A Failure is a round in which promises were broken.
type Failure struct {
	violations []check.Violation
	round      *history.Round
}

// Count returns how many violations a check found.
func (f *Failure) Count(check string) (n int) {
	for _, v := range f.violations {
		if v.Check == check {
			n++
		}
	}
	return n
}

// First describes the first violation.
func (f *Failure) First() string { return f.violations[0].String() }

// Error gives the violations, and then the round's steps and faults with all that befell the objects concerned.
func (f *Failure) Error() string {
	shown := f.violations[:min(len(f.violations), mostShown)]
	text := fmt.Sprintf("%d violations\n", len(f.violations))
	for _, v := range shown {
		text += stamp(v.At) + " " + v.String() + "\n"
	}
	return text + "\n" + timeline(f.round, shown, func(key history.Key) bool {
		return slices.ContainsFunc(shown, func(v check.Violation) bool { return v.Key == key })
	})
}

func stamp(at time.Duration) string { return fmt.Sprintf("%8.3f", at.Seconds()) }

func timeline(r *history.Round, violations []check.Violation, concerns func(history.Key) bool) string {
	type line struct {
		at   time.Duration
		text string
	}
	var lines []line
	add := func(at time.Duration, format string, args ...any) {
		lines = append(lines, line{at, fmt.Sprintf(format, args...)})
	}
	for _, s := range r.Steps {
		add(s.From, "step  %s", s.Text)
	}
	for _, n := range r.Notes {
		add(n.From, "fault %s (over at %.3f)", n.Text, n.Until.Seconds())
	}
	for _, w := range r.Writes {
		if concerns(w.Key) {
			add(w.Until, "write %s", w)
		}
	}
	for _, l := range r.Listings {
		if concerns(l.Key) {
			add(l.From, "store %s", l)
		}
	}
	for _, v := range violations {
		add(v.At, "BROKE %s", v)
	}
	slices.SortStableFunc(lines, func(a, b line) int { return cmp.Compare(a.at, b.at) })
	var text strings.Builder
	for _, l := range lines {
		fmt.Fprintln(&text, stamp(l.at), l.text)
	}
	return text.String()
}

// keep saves the programs' logs and the last round's whole timeline, if there is a folder for them.
func (t *trial) keep(cause error) error {
	if t.Keep == "" {
		return nil
	}
	f, judged := errors.AsType[*Failure](cause)
	if !judged {
		f = &Failure{round: t.recorder.Round()}
	}
	logs := t.fleet.Logs()
	logs["timeline"] = fmt.Sprintf("%s is %s\n%s", stamp(0), time.Now().Add(-t.recorder.Now()).Format(time.StampMilli),
		timeline(f.round, f.violations, func(history.Key) bool { return true }))
	err := os.MkdirAll(t.Keep, 0o700)
	for name, log := range logs {
		err = cmp.Or(err, os.WriteFile(filepath.Join(t.Keep, name+".log"), []byte(log), 0o600))
	}
	return err
}
