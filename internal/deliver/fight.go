package deliver

import (
	"time"

	"atoll.dev/atoll/internal/phrase"
	"atoll.dev/atoll/internal/queue"
)

const (
	// freeRepairs is how many repairs in quick succession are made at once.
	freeRepairs  = 3
	firstPause   = time.Second
	longestPause = 5 * time.Minute
	// truce is how long a copy must be left alone, beyond the pause, for a fight to be over.
	truce = time.Minute
)

// fight slows the repair of a copy that somebody keeps changing back.
type fight struct {
	rounds int
	last   time.Time
	// repairs counts the rounds of all fights.
	repairs uint32
}

// fighting is a repair that is put off.
type fighting struct {
	what  string
	until time.Time
}

func (e fighting) Error() string { return e.what + ", so repairs are slowed" }

// permit returns an error that says what is happening if a repair must wait.
func (f *fight) permit(now time.Time, what string) error {
	if until := f.last.Add(f.pause()); now.Before(until) {
		return fighting{what: phrase.Quote(what), until: until}
	}
	return nil
}

// round records a repair.
func (f *fight) round(now time.Time) {
	if now.Sub(f.last) > f.pause()+truce {
		f.rounds = 0
	}
	f.rounds++
	f.repairs++
	f.last = now
}

func (f *fight) pause() time.Duration {
	if f.rounds < freeRepairs {
		return 0
	}
	return queue.Backoff(f.rounds-freeRepairs+1, firstPause, longestPause)
}
