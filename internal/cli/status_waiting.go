package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"atoll.dev/atoll/api/atoll/v1alpha1"
)

// statusPatience is how long a status waits for a restored hub to look at its members.
const statusPatience = 5 * time.Second

// waitingReport is what waits for a person, as far as the caller may see it.
type waitingReport struct {
	Recovery *recoveryReport    `json:"recovery,omitempty"`
	Holds    []v1alpha1.Hold    `json:"holds,omitempty"`
	Rollouts []v1alpha1.Rollout `json:"rollouts,omitempty"`
}

func (r *statusReader) waiting(ctx context.Context) (w waitingReport, _ error) {
	client, err := r.flags.client(ctx)
	if err != nil {
		return w, err
	}
	if w.Recovery, err = readRecovery(ctx, client, statusPatience); err != nil && !apierrors.IsForbidden(err) {
		return w, err
	}
	if w.Holds, err = client.Holds(ctx); err != nil && !apierrors.IsForbidden(err) {
		return w, fmt.Errorf("cannot read the holds: %w", err)
	}
	if w.Rollouts, err = readRollouts(ctx, client, r.namespace, r.narrowed); err != nil && !apierrors.IsForbidden(err) {
		return w, fmt.Errorf("cannot read the rollouts: %w", err)
	}
	w.Rollouts = slices.DeleteFunc(w.Rollouts, func(r v1alpha1.Rollout) bool { return !r.Status.Phase.NeedsPerson() })
	return w, nil
}

func (w *waitingReport) write(p *page) {
	var holds, rollouts [][]string
	for i := range w.Holds {
		hold := &w.Holds[i]
		holds = append(holds, []string{hold.Name, strconv.Itoa(int(hold.Objects)), hold.Cause() + "; undo that, or run atoll approve " + hold.Name})
	}
	for i := range w.Rollouts {
		rollout := &w.Rollouts[i]
		rollouts = append(rollouts, []string{namedRef(rollout.Source).String(), string(rollout.Status.Phase), rollout.Status.Message})
	}
	p.table([]string{"HOLD", "REMOVALS", "CAUSE"}, firstRows(holds), len(holds))
	p.table([]string{"ROLLOUT", "PHASE", "MESSAGE"}, firstRows(rollouts), len(rollouts))

	if r := w.Recovery; r != nil {
		if r.Paused {
			p.line()
		}
		r.write(p)
	}
}

// mostRows keeps the clusters on the screen when one of them holds up every object.
const mostRows = 20

func firstRows(rows [][]string) [][]string { return rows[:min(len(rows), mostRows)] }

// table sets some of total rows, if there are any, apart from what came before.
func (p *page) table(heading []string, rows [][]string, total int) {
	if len(rows) == 0 {
		return
	}
	p.line()
	p.line(heading...)
	for _, row := range rows {
		p.line(row...)
	}
	if more := total - len(rows); more > 0 {
		p.line(fmt.Sprintf("... and %d more; see atoll status -o yaml.", more))
	}
}
