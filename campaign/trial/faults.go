package trial

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"atoll.dev/atoll/campaign/internal/fleet"
	"atoll.dev/atoll/campaign/internal/history"
	"atoll.dev/atoll/campaign/internal/member"
)

// A fault heals what it breaks before it returns, and says whether it struck: whether it was in the way of anything.
type fault struct {
	name string
	// cards is its share of a deck. Whatever starts a hub anew costs seconds of CPU, and has the least.
	cards  int
	strike func(*blow, context.Context) bool
}

var faults = []*fault{
	{"kill the leader at a store write", 2, (*blow).killLeaderAtStoreWrite},
	{"kill the leader at a member write", 2, (*blow).killLeaderAtMemberWrite},
	{"stop the leader", 1, (*blow).stopLeader},
	{"freeze the leader past its lease", 1, (*blow).freezeLeader},
	{"kill an agent", 3, (*blow).killAgent},
	{"kill an agent at a member write", 6, (*blow).killAgentAtWrite},
	{"cut a link", 8, (*blow).cut},
	{"freeze a link", 9, (*blow).freeze},
	{"delay a link", 10, (*blow).delay},
	{"lose a member write", 12, (*blow).loseMemberWrite},
	{"drop a member's reply", 24, (*blow).dropMemberReply},
	{"let a write be overtaken", 10, (*blow).overtake},
	{"lose a store write", 8, (*blow).loseStoreWrite},
	{"drop the store's reply", 14, (*blow).dropStoreReply},
	{"expire a watch", 10, (*blow).expireWatch},
	{"fail discovery in part", 10, (*blow).failDiscovery},
	{"delete a copy", 6, (*blow).removeCopy},
	{"edit a copy", 6, (*blow).editCopy},
	{"re-create a copy from its export", 7, (*blow).recreateCopy},
	{"plant a stranger", 10, (*blow).plantStranger},
	{"swap an object under a write", 8, (*blow).swapUnderWrite},
}

// A blow is one try at a fault, with dice of its own.
type blow struct {
	*trial
	dice *rand.Rand
	// target is a name that is wanted, or that the present step is about. Faults on members go to its member.
	target history.Place
	member *fleet.Member
	// detail says what was hit.
	detail string
}

func (t *trial) shuffle(cards func(*fault) int) (deck []*fault) {
	for _, f := range faults {
		deck = append(deck, slices.Repeat([]*fault{f}, cards(f))...)
	}
	t.dice.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
	return deck
}

// strike starts the next fault of the deck, which runs alongside later steps and their faults.
func (t *trial) strike(ctx context.Context, changed map[history.Place]history.Wish) {
	if len(t.deck) == 0 {
		t.deck = t.shuffle(func(f *fault) int { return f.cards })
	}
	f := t.deck[0]
	t.deck = t.deck[1:]
	b := &blow{trial: t, dice: rand.New(rand.NewPCG(t.dice.Uint64(), 0))} //nolint:gosec // It must repeat.
	b.aim(changed)
	t.faults.Go(func() {
		from := t.recorder.Now()
		if f.strike(b, ctx) {
			t.tally(func(r *Report) { r.Faults[f.name]++ })
			t.recorder.Struck(from, f.name+": "+b.detail)
		}
	})
}

func (b *blow) aim(changed map[history.Place]history.Wish) {
	targets := b.candidates(changed, func(at history.Place, wish history.Wish) bool {
		return wish.Fate == history.Wanted || b.recorder.Object(at).Exists()
	})
	if b.flip() || len(targets) == 0 {
		targets = b.candidates(*b.wishes.Load(), func(_ history.Place, wish history.Wish) bool { return wish.Fate == history.Wanted })
	}
	if b.target.Member = pick(b, fleet.Names); len(targets) > 0 {
		b.target = pick(b, targets)
	}
	b.member, b.detail = b.fleet.Member(b.target.Member), b.target.Member
}

func (b *blow) candidates(wishes map[history.Place]history.Wish, suits func(history.Place, history.Wish) bool) []history.Place {
	places := slices.DeleteFunc(slices.Collect(maps.Keys(wishes)), func(at history.Place) bool {
		return !member.CanMeddle(at) || !suits(at, wishes[at])
	})
	slices.SortFunc(places, func(a, b history.Place) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Member, b.Member))
	})
	return places
}

func pick[T any](b *blow, from []T) T { return from[b.dice.IntN(len(from))] }

func (b *blow) flip() bool { return b.dice.IntN(2) == 0 }

// between returns a random time of so many seconds.
func (b *blow) between(least, most float64) time.Duration {
	return time.Duration((least + b.dice.Float64()*(most-least)) * float64(time.Second))
}

// during runs a fault that ends with its context.
func (b *blow) during(ctx context.Context, lasting time.Duration, strike func(context.Context) bool) bool {
	ctx, cancel := context.WithTimeout(ctx, lasting)
	defer cancel()
	return strike(ctx)
}

func (b *blow) hit(format string, args ...any) { b.detail = fmt.Sprintf(format, args...) }
