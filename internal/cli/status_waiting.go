package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/object"
)

// statusPatience is how long a status waits for a restored hub to look at its members.
const statusPatience = 5 * time.Second

// waitingReport is what waits for a person, as far as the caller may see it.
type waitingReport struct {
	Recovery *recoveryReport    `json:"recovery,omitempty"`
	Holds    []v1alpha1.Hold    `json:"holds,omitempty"`
	Rollouts []v1alpha1.Rollout `json:"rollouts,omitempty"`
}

func readWaiting(ctx context.Context, hub *connection) (w waitingReport, err error) {
	if w.Recovery, err = readRecovery(ctx, hub.Client, statusPatience); err != nil && !apierrors.IsForbidden(err) {
		return w, err
	}
	if w.Holds, err = hub.Holds(ctx); err != nil && !apierrors.IsForbidden(err) {
		return w, fmt.Errorf("cannot read the holds: %w", err)
	}
	if w.Rollouts, err = readRollouts(ctx, hub); err != nil && !apierrors.IsForbidden(err) {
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
		rollouts = append(rollouts, []string{object.Key(rollout.Source).String(), string(rollout.Status.Phase), rollout.Status.Message})
	}
	writeSome(p, firstRows(holds), len(holds), "HOLD", "REMOVALS", "CAUSE")
	writeSome(p, firstRows(rollouts), len(rollouts), "ROLLOUT", "PHASE", "MESSAGE")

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

// writeSome writes a table that has some of total rows.
func writeSome(p *page, rows [][]string, total int, headings ...string) {
	if p.table(rows, headings...); len(rows) > 0 && total > len(rows) {
		p.linef("... and %d more; see atoll status -o yaml.", total-len(rows))
	}
}
