package trial

import (
	"context"
	"time"

	"atoll.dev/atoll/campaign/internal/check"
	"atoll.dev/atoll/campaign/internal/history"
	"atoll.dev/atoll/campaign/internal/model"
	"atoll.dev/atoll/internal/moment"
)

const (
	// pace is the pause between steps. It is longer while nobody leads, since faults then meet little.
	pace, idlePace = 200 * time.Millisecond, time.Second
	// restoreEvery is how many rounds there are to one that ends with a restore.
	restoreEvery = 3
	// lookEvery is how many steps pass between two looks for a broken promise.
	lookEvery = 25
	// lull is the silence that ends each round but the last.
	lull = 3 * time.Second
	// pauseFor is how long a restored hub gets to show that it leaves members alone.
	pauseFor = 2 * time.Second
)

// A backup comes with the world that it holds.
type backup struct {
	file  string
	world model.State
}

func (t *trial) round(ctx context.Context) (err error) {
	t.report.Rounds++
	t.recorder.Begin(*t.wishes.Load())
	backupAt := t.Steps/2 + t.dice.IntN(t.Steps/4+1)
	for i := range t.Steps {
		if err := t.step(ctx); err != nil {
			return err
		}
		if i == backupAt {
			err = t.backUp(ctx)
		} else if i%lookEvery == 0 {
			err = judge(t.recorder.Round(), check.Safety)
		}
		if err != nil {
			return err
		}
	}
	t.faults.Wait()

	var paused history.Span
	if t.report.Rounds%restoreEvery == 1 {
		if paused, err = t.restore(ctx, t.backups[t.dice.IntN(len(t.backups))]); err != nil {
			return err
		}
	}
	if err := t.make(ctx, t.world.Mend(), nil); err != nil {
		return err
	}
	if t.struck() >= t.Faults {
		return t.rest(ctx, paused, t.Quiet)
	}
	return t.rest(ctx, paused, lull)
}

// step starts a fault just ahead of a change, so that it can meet what the change sets off.
func (t *trial) step(ctx context.Context) error {
	change := t.world.Next()
	t.tally(func(r *Report) { r.Changes[change.Kind]++ })
	if err := t.make(ctx, change, t.strike); err != nil {
		return err
	}
	if leader, _ := t.fleet.Leader(ctx); leader == nil {
		moment.Sleep(ctx, idlePace)
	} else {
		moment.Sleep(ctx, pace)
	}
	return t.fleet.Crashed()
}

// make tells the hub of a change that the world has had.
func (t *trial) make(ctx context.Context, change model.Change, first func(context.Context, map[history.Place]history.Wish)) error {
	from, changed := t.recorder.Now(), t.rewish()
	if at := change.Lodger; at != nil {
		t.fleet.Member(at.Member).Plant(*at)
	}
	if first != nil {
		first(ctx, changed)
	}
	for _, request := range change.Requests {
		if _, err := t.fleet.Send(ctx, request); err != nil {
			return err
		}
	}
	t.recorder.Stepped(from, change.Text, changed)
	return nil
}

// rewish takes in the world's wishes, and returns those that have changed.
func (t *trial) rewish() map[history.Place]history.Wish {
	wishes := t.world.Wishes()
	return model.Changed(*t.wishes.Swap(&wishes), wishes)
}

func (t *trial) backUp(ctx context.Context) error {
	from := t.recorder.Now()
	file, err := t.fleet.Backup(ctx)
	t.backups = append(t.backups, backup{file, t.world.Snapshot()})
	t.recorder.Stepped(from, "back up", nil)
	return err
}

// restore takes the hub and the users back to a backup, and returns when the hub was paused.
func (t *trial) restore(ctx context.Context, b backup) (paused history.Span, _ error) {
	t.fleet.Destroy()
	from := t.recorder.Now()
	t.world.State = b.world.Snapshot()
	t.recorder.Stepped(from, "restore a backup", t.rewish())
	paused.From = t.recorder.Now()
	if err := t.fleet.Restore(b.file); err != nil {
		return paused, err
	}
	moment.Sleep(ctx, pauseFor)
	paused.Until = t.recorder.Now()
	t.tally(func(r *Report) { r.Faults["restore a backup"]++ })
	return paused, t.fleet.Resume(ctx)
}
