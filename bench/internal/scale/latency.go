package scale

import (
	"context"
	"slices"
	"strings"
	"time"

	"atoll.dev/atoll/bench/internal/pace"
	"atoll.dev/atoll/bench/internal/report"
	"atoll.dev/atoll/bench/internal/sim"
)

const (
	samples = 30
	// sampleGap lets one sample's status writes end before the next begins.
	sampleGap = 200 * time.Millisecond
)

// stalls picks the tenth of the members that is frozen.
func stalls(m *sim.Member) bool { return strings.HasSuffix(m.Name, "9") }

func (t *trial) place(ctx context.Context) error {
	return t.sample(ctx, placeMedian, placeP90, func(*sim.Member) bool { return true })
}

// freeze comes last, since it leaves the hub with work to catch up on.
func (t *trial) freeze(ctx context.Context) error {
	if t.Spread < 10 {
		return nil
	}
	for _, m := range t.members.Members {
		m.SetFrozen(stalls(m))
	}
	return t.sample(ctx, frozenMedian, frozenP90, func(m *sim.Member) bool { return !stalls(m) })
}

// sample times new workloads, one by one, until the last of their clusters that counts has each.
func (t *trial) sample(ctx context.Context, median, p90 string, counts func(*sim.Member) bool) error {
	var times []time.Duration
	for range samples {
		i := t.placed
		t.placed++
		name, first := workloadName(i), i%t.Policies%t.groups()*t.Spread
		members := slices.DeleteFunc(slices.Clone(t.members.Members[first:first+t.Spread]), func(m *sim.Member) bool { return !counts(m) })
		manifest, began := t.workload(i, 0), time.Now()
		err := t.await(ctx, len(members), creating(name), func() error { return t.create(ctx, manifest) })
		if err != nil {
			return err
		}
		times = append(times, time.Since(began))
		if err := pace.Sleep(ctx, sampleGap); err != nil {
			return err
		}
	}
	slices.Sort(times)
	t.note(median, report.Median(times).Seconds()*1000)
	t.note(p90, times[len(times)*9/10-1].Seconds()*1000)
	return nil
}
