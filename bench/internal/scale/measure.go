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

// The rows of the report.
const (
	joinTime      = "Join, s"
	deliverTime   = "Deliver, s"
	deliverCPU    = "Hub CPU to deliver, s"
	deliverWrites = "Hub writes per workload"
	restCPU       = "CPU at rest, % of a core"
	restMemory    = "Memory at rest, MiB"
	peakMemory    = "Memory at its peak, MiB"
	placeMedian   = "Place one more: median, ms"
	placeP90      = "Place one more: p90, ms"
	frozenMedian  = "The same, a tenth of the members frozen: median, ms"
	frozenP90     = "The same, a tenth of the members frozen: p90, ms"
	statusTime    = "atoll status, ms"
	whyTime       = "atoll why, ms"
	planTime      = "atoll plan of new images, s"
	viewFirst     = "From a registry to the first whole list of Pods, s"
	viewList      = "Whole list of Pods, s"
	restartTime   = "From a kill until back in step, s"
	restartWrites = "Member writes meanwhile"
)

var rows = []report.Row{
	{Title: joinTime, Decimals: 1}, {Title: deliverTime, Decimals: 1}, {Title: deliverCPU, Decimals: 1}, {Title: deliverWrites, Decimals: 1},
	{Title: restCPU, Decimals: 1}, {Title: restMemory}, {Title: peakMemory},
	{Title: placeMedian}, {Title: placeP90}, {Title: frozenMedian}, {Title: frozenP90},
	{Title: statusTime}, {Title: whyTime}, {Title: planTime, Decimals: 2}, {Title: viewFirst, Decimals: 1}, {Title: viewList, Decimals: 2},
	{Title: restartTime, Decimals: 1}, {Title: restartWrites},
}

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
func Measure(ctx context.Context, size Size, program string) (*report.Report, error) {
	if err := size.complete(); err != nil {
		return nil, err
	}
	s, err := start(ctx, size, program)
	defer s.close()
	if err != nil {
		return nil, err
	}
	t := &trial{site: s, figures: report.Figures{}, placed: size.Workloads}
	peak := meter.TrackPeak(s.hub.Resident)
	for _, step := range []func(context.Context) error{t.load, t.rest, t.place, t.commands, t.view, t.restart, t.freeze} {
		if err = pace.Within(ctx, pace.Patience, step); err != nil {
			log.Printf("the hub's log ends:\n%s", s.hub.Tail())
			break
		}
	}
	t.note(peakMemory, peak())
	result := &report.Result{Name: "atoll"}
	result.Add(t.figures)
	return &report.Report{Caption: fmt.Sprintf("%s Cores: %d.", &size, runtime.NumCPU()), Rows: rows, Contenders: []*report.Result{result}}, err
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

func (t *trial) load(ctx context.Context) error {
	if err := t.timed(ctx, joinTime, time.Second, t.join); err != nil {
		return err
	}
	before, err := t.settle(ctx)
	if err != nil {
		return err
	}
	if err := t.timed(ctx, deliverTime, time.Second, t.deliver); err != nil {
		return err
	}
	after, err := t.settle(ctx)
	t.note(deliverCPU, after.CPU-before.CPU)
	t.note(deliverWrites, float64(after.Revision-before.Revision-int64(t.Policies))/float64(t.Workloads))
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
