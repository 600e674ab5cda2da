package trial

import (
	"context"
	"time"

	"atoll.dev/atoll/campaign/internal/check"
	"atoll.dev/atoll/campaign/internal/history"
	"atoll.dev/atoll/internal/moment"
)

// tolerated is how long a stranger stays under a wanted name.
const tolerated = 3 * time.Second

// operate does what the manual leaves to a person: it approves held removals, and deletes strangers that are in the way.
func (t *trial) operate(ctx context.Context) {
	for ; ctx.Err() == nil; moment.Sleep(ctx, time.Second) {
		approved := t.fleet.Approve(ctx)
		t.tally(func(r *Report) { r.Approvals += approved })
		for at, wish := range *t.wishes.Load() {
			if o := t.recorder.Object(at); wish.Fate == history.Wanted && o.Exists() && !o.Ours() && t.recorder.Now()-o.Born > tolerated {
				t.fleet.Member(at.Member).Evict(at)
			}
		}
	}
}

// rest waits for the fleet to be as the users wish and silent, or for patience to run out, and then judges the round.
func (t *trial) rest(ctx context.Context, paused history.Span, quiet time.Duration) error {
	healed := t.recorder.Now()
	for deadline := healed + t.Patience + quiet; t.recorder.Now() < deadline && ctx.Err() == nil; moment.Sleep(ctx, pace) {
		if t.resting(ctx, healed, quiet) {
			break
		}
	}
	now, round := t.recorder.Now(), t.recorder.Round()
	if round.Paused = paused; quiet > 0 {
		round.Quiet = history.Span{From: now - quiet, Until: now}
	}
	var err error
	if round.End, err = t.survey(ctx); err != nil {
		return err
	}
	if err := t.fleet.Crashed(); err != nil {
		return err
	}
	t.tally(func(r *Report) { r.add(round, max(t.recorder.Active()-healed, 0)) })
	return judge(round, check.All)
}

func (t *trial) resting(ctx context.Context, healed, quiet time.Duration) bool {
	silent := func() bool { return t.recorder.Now()-max(healed, t.recorder.Active()) >= quiet }
	if !silent() || len(check.Differences(*t.wishes.Load(), t.recorder.Survey())) > 0 {
		return false
	}
	terminating, err := t.fleet.Terminating(ctx)
	return err == nil && len(terminating) == 0 && silent()
}

// survey asks the servers themselves, so that the verdict does not rest on the campaign's bookkeeping.
func (t *trial) survey(ctx context.Context) (s history.Survey, err error) {
	s = history.Survey{Objects: map[history.Place]history.Object{}, Stranded: t.recorder.Survey().Stranded}
	for _, m := range t.fleet.Members {
		if err := m.List(s.Objects); err != nil {
			return s, err
		}
	}
	s.Terminating, err = t.fleet.Terminating(ctx)
	return s, err
}

func judge(round *history.Round, by func(*history.Round) []check.Violation) error {
	if violations := by(round); len(violations) > 0 {
		return &Failure{violations, round}
	}
	return nil
}
