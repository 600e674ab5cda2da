package history

import (
	"maps"
	"slices"
	"sync"
	"time"
)

// A Recorder writes the present Round. It is safe for concurrent use.
type Recorder struct {
	began time.Time
	// turn is held for the length of a write to any member. Every writer passes through
	// here, so the order of the writes and the object before each are known exactly.
	turn sync.Mutex

	mu      sync.Mutex
	round   Round
	objects map[Place]Object
	// listed has the open listings of each stored record.
	listed   map[string][]Listing
	stranded map[Place]bool
	// active is when Atoll last wrote anything.
	active time.Duration
}

// NewRecorder starts the clock.
func NewRecorder() *Recorder {
	return &Recorder{began: time.Now(), objects: map[Place]Object{}, listed: map[string][]Listing{}, stranded: map[Place]bool{}}
}

// Now reads the clock.
func (r *Recorder) Now() time.Duration { return time.Since(r.began) }

// Begin starts a round, and forgets the last.
func (r *Recorder) Begin(wishes map[Place]Wish) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.round = Round{Wishes: wishes, Objects: maps.Clone(r.objects)}
}

// Round returns the round so far. The caller fills in how it was paused, and how it ended.
func (r *Recorder) Round() *Round {
	r.mu.Lock()
	defer r.mu.Unlock()
	round := r.round
	round.Listings = slices.Concat(append(slices.Collect(maps.Values(r.listed)), round.Listings)...)
	return &round
}

// Survey returns the members' objects as the writes have left them.
func (r *Recorder) Survey() Survey {
	r.mu.Lock()
	defer r.mu.Unlock()
	return Survey{Objects: maps.Clone(r.objects), Stranded: maps.Clone(r.stranded)}
}

// Object returns what is at a place.
func (r *Recorder) Object(at Place) Object {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.objects[at]
}

// Active returns when Atoll last wrote to a member or to its store.
func (r *Recorder) Active() time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.active
}

// Exclusively runs do while nobody else writes to any member. Only do may call Wrote.
func (r *Recorder) Exclusively(do func()) {
	r.turn.Lock()
	defer r.turn.Unlock()
	do()
}

// Wrote records a write that has just been answered, and works out who made its object and when.
func (r *Recorder) Wrote(w Write) Write {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch w.Until = r.Now(); {
	case !w.After.Exists():
		delete(r.objects, w.Place)
	case w.After.UID == w.Before.UID:
		w.After.Born, w.After.Planted = w.Before.Born, w.Before.Planted
		r.objects[w.Place] = w.After
	default:
		w.After.Born, w.After.Planted = w.From, w.Actor == Rival
		r.objects[w.Place] = w.After
	}
	if r.round.Writes = append(r.round.Writes, w); w.Actor.IsAtoll() {
		r.active = w.Until
	}
	return w
}

// Stored records a change to the store, and the copies that its key lists from now on.
func (r *Recorder) Stored(key string, listings []Listing) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.active = r.Now()
	r.round.Stored = append(r.round.Stored, StoreWrite{r.active, key})
	r.unlist(key, r.active)
	for _, l := range listings {
		l.Span = Span{r.active, Never}
		r.listed[key] = append(r.listed[key], l)
		delete(r.stranded, l.Place)
	}
}

// Wiped records the loss of the whole store.
func (r *Recorder) Wiped() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for key, listings := range r.listed {
		for _, l := range listings {
			r.stranded[l.Place] = true
		}
		r.unlist(key, r.Now())
	}
}

func (r *Recorder) unlist(key string, at time.Duration) {
	for _, l := range r.listed[key] {
		l.Until = at
		r.round.Listings = append(r.round.Listings, l)
	}
	delete(r.listed, key)
}

// Stepped records a user's change that began at from and has just been stored.
func (r *Recorder) Stepped(from time.Duration, text string, wishes map[Place]Wish) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.round.Steps = append(r.round.Steps, Step{Span{from, r.Now()}, text, wishes})
}

// Struck records a fault that began at from and has just ended.
func (r *Recorder) Struck(from time.Duration, text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.round.Notes = append(r.round.Notes, Note{Span{from, r.Now()}, text})
}
