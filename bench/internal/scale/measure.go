package scale

import (
	"context"
	"fmt"
	"log"
	"runtime"
	"time"

	"atoll.dev/atoll/bench/internal/meter"
	"atoll.dev/atoll/bench/internal/pace"
	"atoll.dev/atoll/bench/internal/report"
)

const (
	quiet = 3 * time.Second
	// restTime spans three probes of each member.
	restTime = 30 * time.Second
)

// A trial is one measured run.
type trial struct {
	*site
	figures report.Figures
	// placed counts the workloads that exist.
	placed int
}

// Measure returns what was measured, if anything, even beside an error.
func Measure(ctx context.Context, options Options, program string) (*report.Report, error) {
	steps, err := options.steps()
	if err != nil {
		return nil, err
	}
	s, err := start(ctx, options.Size, program)
	defer s.close()
	if err != nil {
		return nil, err
	}
	t := &trial{site: s, figures: report.Figures{}, placed: s.Workloads}
	log.Printf("the hub's kubeconfig is %s", s.hub.Kubeconfig)
	peak := meter.TrackPeak(s.hub.Resident)
	for _, step := range steps {
		if err = pace.Within(ctx, pace.Patience, func(ctx context.Context) error { return step(t, ctx) }); err != nil {
			log.Printf("the hub's log ends:\n%s", s.hub.Tail())
			break
		}
	}
	t.note(peakMemory, peak())
	result := &report.Result{Name: "atoll"}
	result.Add(t.figures)
	return &report.Report{Caption: fmt.Sprintf("%s Cores: %d.", &s.Size, runtime.NumCPU()), Rows: rows, Contenders: []*report.Result{result}}, err
}

func (t *trial) note(title string, value float64) {
	t.figures[title] = value
	log.Printf("%s: %.2f", title, value)
}

// timed notes how long a step takes, in multiples of unit.
func (t *trial) timed(ctx context.Context, title string, unit time.Duration, step func(context.Context) error) error {
	began := time.Now()
	if err := step(ctx); err != nil {
		return fmt.Errorf("%s: %w", title, err)
	}
	t.note(title, float64(time.Since(began))/float64(unit))
	return nil
}

func (t *trial) settle(ctx context.Context) (meter.Reading, error) {
	return (&meter.Meter{Processes: t.hub.Processes, Revision: t.hub.Revision, Quiet: quiet}).Settle(ctx)
}

// bear notes what a burden takes, and returns the hub's writes.
func (t *trial) bear(ctx context.Context, b burden, step func(context.Context) error) (writes int64, err error) {
	before, err := t.settle(ctx)
	if err != nil {
		return 0, err
	}
	if err := t.timed(ctx, b.time(), time.Second, step); err != nil {
		return 0, err
	}
	after, err := t.settle(ctx)
	if err != nil {
		return 0, err
	}
	t.note(b.cpu(), after.CPU-before.CPU)
	return after.Revision - before.Revision, nil
}

func (t *trial) load(ctx context.Context) error {
	if t.Kinds > 0 {
		if _, err := t.bear(ctx, defining, t.defineKinds); err != nil {
			return err
		}
	}
	if _, err := t.bear(ctx, joining, t.join); err != nil {
		return err
	}
	if _, err := t.bear(ctx, governing, t.govern); err != nil {
		return err
	}
	writes, err := t.bear(ctx, delivering, t.deliver)
	if err == nil {
		t.note(deliverWrites, float64(writes)/float64(t.Workloads))
	}
	return err
}

func (t *trial) rest(ctx context.Context) error {
	before, err := t.hub.Processes.CPU()
	if err != nil {
		return err
	}
	if err := pace.Sleep(ctx, restTime); err != nil {
		return err
	}
	after, err := t.hub.Processes.CPU()
	if err != nil {
		return err
	}
	t.note(restCPU, 100*(after-before)/restTime.Seconds())
	resident, err := t.hub.Resident()
	t.note(restMemory, resident)
	return err
}
