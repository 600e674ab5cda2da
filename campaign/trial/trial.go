// Package trial runs the fault campaign: rounds of random changes under random faults, after each of which
// the fleet is healed, left to come to rest, and judged. docs/campaign.md gives the method.
package trial

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"atoll.dev/atoll/campaign/internal/fleet"
	"atoll.dev/atoll/campaign/internal/history"
	"atoll.dev/atoll/campaign/internal/model"
)

// Options describe a campaign. All but Keep are required.
type Options struct {
	// Binary is the atoll under test.
	Binary string
	// Seed fixes the changes and the faults that are tried. What those meet depends on timing too.
	Seed uint64
	// Rounds of so many Steps go on until so many Faults have struck.
	Steps, Faults int
	// Patience is how long a healed fleet may take to come to rest, and Quiet how long it must be silent in the end.
	Patience, Quiet time.Duration
	// Keep is a folder for the logs and the whole timeline of a round that fails.
	Keep string
	// Logf hears of each round.
	Logf func(format string, args ...any)
}

type trial struct {
	Options
	fleet    *fleet.Fleet
	recorder *history.Recorder
	world    *model.World
	// wishes are the world's, from just before the hub is told.
	wishes atomic.Pointer[map[history.Place]history.Wish]
	// dice are for all but the world's changes, and deck has the faults to come.
	dice    *rand.Rand
	deck    []*fault
	backups []backup
	// faults are those under way, and busy has the names of the programs that one of them holds.
	faults sync.WaitGroup
	busy   sync.Map
	abort  context.CancelCauseFunc

	mu     sync.Mutex
	report Report
}

// Run returns what a campaign did. If a promise was broken, the error is a *Failure.
func Run(ctx context.Context, options Options) (*Report, error) {
	t := &trial{
		Options: options, recorder: history.NewRecorder(), world: model.New(options.Seed, fleet.Names),
		dice:   rand.New(rand.NewPCG(options.Seed, 1)), //nolint:gosec // It must repeat.
		report: Report{Seed: options.Seed, Changes: map[string]int{}, Faults: map[string]int{}},
	}
	t.deck = t.shuffle(func(*fault) int { return 1 })
	ctx, t.abort = context.WithCancelCause(ctx)
	defer t.abort(nil)
	var err error
	if t.fleet, err = fleet.Start(ctx, options.Binary, t.recorder); err != nil {
		return &t.report, fmt.Errorf("start the fleet: %w", err)
	}
	if err = t.run(ctx); err != nil {
		err = errors.Join(fmt.Errorf("seed %d, round %d: %w", t.Seed, t.report.Rounds, err), t.keep(err))
	}
	t.report.Took = t.recorder.Now()
	return &t.report, errors.Join(err, t.fleet.Close())
}

func (t *trial) run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	var operator sync.WaitGroup
	defer operator.Wait()
	defer t.faults.Wait()
	defer stop()

	t.wishes.Store(&map[history.Place]history.Wish{})
	t.recorder.Begin(nil)
	if err := t.make(ctx, t.world.Setup(), nil); err != nil {
		return err
	}
	if err := t.rest(ctx, history.Span{}, 0); err != nil {
		return err
	}
	operator.Go(func() { t.operate(ctx) })
	for t.struck() < t.Faults {
		if err := t.round(ctx); ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			return err
		}
		t.Logf("round %d is sound; %d faults have struck in %s", t.report.Rounds, t.struck(), t.recorder.Now().Round(time.Second))
	}
	return nil
}

// tally changes the report.
func (t *trial) tally(change func(*Report)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.report)
}

func (t *trial) struck() (n int) {
	t.tally(func(r *Report) { n = r.Struck() })
	return n
}
