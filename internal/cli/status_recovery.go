package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/hubclient"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/phrase"
)

// searchFor is how long after a restore a resumed hub's status looks for strays, which lists every kind on every member.
const searchFor = 30 * 24 * time.Hour

// A recoveryReport is about a hub that was restored. Those who may not see the details get only the first two fields.
type recoveryReport struct {
	Paused     bool                  `json:"paused"`
	BackedUp   time.Time             `json:"backedUp"`
	Resumption *v1alpha1.Resumption  `json:"resumption,omitempty"`
	Search     *v1alpha1.StraySearch `json:"search,omitempty"`

	// inFull lists all that the hub has sent, for a person who is about to allow it.
	inFull bool
}

// readRecovery returns nil for a hub that was never restored, or long ago.
// It gives one that is still looking at its members some time.
func readRecovery(ctx context.Context, client *hubclient.Client, patience time.Duration) (*recoveryReport, error) {
	recovery, err := client.Recovery(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot read whether the hub is paused: %w", err)
	}
	if recovery.Restored == nil || !recovery.Paused && time.Since(recovery.Restored.Time) > searchFor {
		return nil, nil
	}
	r, deadline := &recoveryReport{Paused: recovery.Paused, BackedUp: recovery.BackedUp.UTC()}, time.Now().Add(patience)
	r.Search, err = client.Strays(ctx, patience)
	if err == nil && r.Paused {
		r.Resumption, err = client.Resumption(ctx, time.Until(deadline))
	}
	if err != nil && !apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("cannot compare the restored hub with its members: %w", err)
	}
	return r, nil
}

func (r *recoveryReport) write(p *page) {
	if r.Paused {
		p.line("The hub is paused: it was restored from a backup of " + r.BackedUp.Format(time.RFC3339) + ", and writes to no member until atoll resume.")
	}
	if r.Resumption != nil {
		r.writeChanges(p)
	}
	if r.Search != nil {
		r.writeStrays(p)
	}
}

func (r *recoveryReport) writeChanges(p *page) {
	total, counts := 0, r.Resumption.Counts
	for _, count := range counts {
		total += int(count)
	}
	p.linef("Resuming would create %d, change %d, delete %d and release %d objects.", counts[string(v1alpha1.ActionCreate)],
		counts[string(v1alpha1.ActionChange)], counts[string(v1alpha1.ActionRemove)], counts[string(v1alpha1.ActionRelease)])
	if unseen := r.Resumption.Unseen; len(unseen) > 0 {
		p.line("It may do more on " + phrase.List(unseen) + ", where it cannot compare every object yet.")
	} else if r.Resumption.Settling {
		p.line("It may do more, since it has not looked at every object yet.")
	}
	var rows [][]string
	for _, c := range r.Resumption.Changes {
		verb := strings.ToLower(string(c.Action))
		if c.Action == v1alpha1.ActionRemove {
			verb = "delete"
		}
		rows = append(rows, []string{verb, object.Key(c.Object).String(), c.Cluster, c.Note})
	}
	writeSome(p, r.fit(rows), total, "WOULD", "OBJECT", "CLUSTER", "NOTE")
}

func (r *recoveryReport) writeStrays(p *page) {
	var rows [][]string
	for _, stray := range r.Search.Strays {
		rows = append(rows, []string{object.Key(stray.Object).String(), stray.Cluster})
	}
	if writeSome(p, r.fit(rows), len(rows), "NOT IN THE BACKUP", "CLUSTER"); len(rows) > 0 {
		p.line("These stay as they are. Apply them to the hub again, or use atoll adopt --strays or atoll release --strays.")
	}
	if names := slices.Sorted(maps.Keys(r.Search.Unsearched)); len(names) > 0 {
		p.paragraph(fmt.Sprintf("Not fully searched for objects that the backup lacks: %s (%s: %s).", phrase.List(names), names[0], r.Search.Unsearched[names[0]]))
	}
}

func (r *recoveryReport) fit(rows [][]string) [][]string {
	if r.inFull {
		return rows
	}
	return firstRows(rows)
}
