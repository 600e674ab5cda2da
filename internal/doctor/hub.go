package doctor

import (
	"context"
	"maps"
	"slices"
	"time"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/controlplane/space"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/keyring"
	"atoll.dev/atoll/internal/phrase"
	"atoll.dev/atoll/internal/vitals"
)

const lowDisk = 1 << 30

func (c *chart) examineHub(ctx context.Context, r vitals.Replica, outcomes []*engine.Outcome) {
	if r.Paused {
		c.note(fault, "pause", "see what would change with atoll status, then run atoll resume", "The hub was restored from a backup, and delivers nothing.")
	}
	ctx, cancel := context.WithTimeout(ctx, memberTimeout)
	defer cancel()
	if usage, err := r.Store(ctx); err != nil {
		c.note(fault, "store", "check that etcd has a quorum", "The store does not answer: %s.", phrase.Quote(err.Error()))
	} else {
		c.checkStore(usage)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Certificates)) {
		c.checkCertificate(name, r.Certificates[name])
	}
	for _, hold := range r.Engine.Holds() {
		c.note(warning, "holds", "see its cause with atoll status; undo that, or run atoll approve "+hold.Name, "The removals of %s wait for approval.", hold.Name)
	}
	if _, failing := r.Engine.Backlog(); failing > 0 {
		c.note(fault, "engine", `look for "Cannot propagate" in the leader's log`, "Objects on which the engine keeps failing: %d.", failing)
	}
	c.checkSources(outcomes)
}

func (c *chart) checkStore(u space.Usage) {
	overQuota := "delete what is not needed"
	if u.Free == nil {
		overQuota = "defragment etcd or raise its quota, and disarm its alarm"
	}
	switch {
	case u.Free != nil && *u.Free < lowDisk:
		c.note(u.Full, "store", "free some space there, or enlarge it", "The store's disk has %d MiB free, and writes are refused under %d MiB.", *u.Free>>20, space.Reserve>>20)
	case u.Full:
		c.note(fault, "store", overQuota, "The store has reached its quota, and refuses writes.")
	case u.Quota > 0 && u.Size > u.Quota/5*4:
		c.note(warning, "store", overQuota, "The store takes %d of the %d MiB that it may.", u.Size>>20, u.Quota>>20)
	}
}

// checkCertificate goes by the certificate's own life, which may be hours or years.
func (c *chart) checkCertificate(name string, v keyring.Validity) {
	if left := time.Until(v.Expires); left < v.Lifetime/4 {
		c.note(left < v.Lifetime/10, "certificates", "see the hub's log", "The hub's %s certificate runs out at %s, and has not been renewed.", name, day(v.Expires))
	}
}

// checkSources covers what is wrong with an object as a whole. Its copies are their members' matter.
func (c *chart) checkSources(outcomes []*engine.Outcome) {
	var unplaced, halted, waiting []string
	for _, outcome := range outcomes {
		name := outcome.Record.Source.Key().String()
		if outcome.Reason != "" {
			unplaced = append(unplaced, name)
		}
		if r := outcome.Rollout; r != nil && r.Phase == v1alpha1.RolloutHalted {
			halted = append(halted, name)
		} else if r != nil && r.Phase.NeedsPerson() {
			waiting = append(waiting, name)
		}
	}
	list := func(isFault bool, check, advice, what string, names []string) {
		if slices.Sort(names); len(names) > 0 {
			c.note(isFault, check, advice, "%s: %s.", what, phrase.List(names))
		}
	}
	list(fault, "placement", "atoll why KIND/NAME gives the reason for each cluster", "Cannot be placed as asked", unplaced)
	list(fault, "rollouts", "atoll status says why; mend the change, or take it back with atoll rollout undo", "Halted", halted)
	list(warning, "rollouts", "atoll status gives the command for each", "Waiting for a person", waiting)
}
