package trial

import (
	"context"
	"strings"
	"time"

	"atoll.dev/atoll/campaign/internal/history"
	"atoll.dev/atoll/campaign/internal/member"
	"atoll.dev/atoll/campaign/internal/network"
	"atoll.dev/atoll/campaign/internal/store"
	"atoll.dev/atoll/internal/moment"
)

// trapLife is how long a trap waits for its write.
const trapLife = 5 * time.Second

// link picks the way to the member or, if that pulls, perhaps its agent's way to the hub.
func (b *blow) link() *network.Link {
	if b.member.Uplink != nil && b.flip() {
		b.hit("between %s and the hub", b.member.Agent.Name)
		return b.member.Uplink
	}
	return b.member.Link
}

// cut now and then lasts long enough for a member that pulls to be found down.
func (b *blow) cut(ctx context.Context) bool {
	if b.dice.IntN(10) == 0 {
		return b.during(ctx, b.between(10, 13), b.link().Cut)
	}
	return b.during(ctx, b.between(0.1, 3.5), b.link().Cut)
}

func (b *blow) freeze(ctx context.Context) bool {
	return b.during(ctx, b.between(0.5, 4), b.link().Freeze)
}

func (b *blow) delay(ctx context.Context) bool {
	link, by := b.link(), b.between(0.02, 0.2)
	return b.during(ctx, b.between(1, 4), func(ctx context.Context) bool { return link.Delay(ctx, by) })
}

func (b *blow) expireWatch(ctx context.Context) bool {
	b.hit("%s on %s", b.target.Resource, b.member.Name)
	return b.during(ctx, b.between(0, 1.5), func(ctx context.Context) bool { return b.member.ExpireWatch(ctx, b.target.Resource) })
}

func (b *blow) failDiscovery(ctx context.Context) bool {
	group := pick(b, []string{"apps", "apps", "work.open-cluster-management.io"})
	b.hit("%s on %s", group, b.member.Name)
	return b.during(ctx, b.between(3, 8), func(ctx context.Context) bool { return b.member.FailDiscovery(ctx, group) })
}

// A spring is what a trap does with a write. See network.Trap.
type spring = func(forward func()) (answer bool)

func lose(func()) bool { return false }

func dropReply(forward func()) bool {
	forward()
	return false
}

// setTrap waits for one of the next few writes that it takes.
func setTrap[W any](ctx context.Context, b *blow, traps *network.Traps[W], takes func(W) bool, do func(W, func()) bool) bool {
	trap := network.Trap[W]{Takes: takes, Skip: b.dice.IntN(3), Spring: func(write W, forward func()) bool {
		b.hit("%v", write)
		return do(write, forward)
	}}
	return b.during(ctx, trapLife, func(ctx context.Context) bool { return traps.Set(ctx, trap) })
}

func (b *blow) atMemberWrite(ctx context.Context, do spring) bool {
	return setTrap(ctx, b, &b.member.Traps, nil, func(_ member.Request, forward func()) bool { return do(forward) })
}

// atStoreWrite favours the engine's records, which statuses and Events outnumber.
func (b *blow) atStoreWrite(ctx context.Context, do spring) bool {
	prefix := pick(b, []string{store.RecordPrefix, store.RecordPrefix, ""})
	takes := func(key string) bool { return strings.HasPrefix(key, prefix) }
	return setTrap(ctx, b, &b.fleet.Store.Traps, takes, func(_ string, forward func()) bool { return do(forward) })
}

func (b *blow) loseMemberWrite(ctx context.Context) bool { return b.atMemberWrite(ctx, lose) }
func (b *blow) dropMemberReply(ctx context.Context) bool { return b.atMemberWrite(ctx, dropReply) }
func (b *blow) loseStoreWrite(ctx context.Context) bool  { return b.atStoreWrite(ctx, lose) }
func (b *blow) dropStoreReply(ctx context.Context) bool  { return b.atStoreWrite(ctx, dropReply) }

// overtake fails a patch, and delivers it after all once the object has changed.
func (b *blow) overtake(ctx context.Context) bool {
	var at history.Place
	var was history.Object
	var deliver func()
	isPatch := func(r member.Request) bool {
		return r.ContentType == "application/json-patch+json" && member.CanMeddle(r.Place)
	}
	if !setTrap(ctx, b, &b.member.Traps, isPatch, func(r member.Request, forward func()) bool {
		at, was, deliver = r.Place, b.recorder.Object(r.Place), forward
		return false
	}) {
		return false
	}
	moment.Sleep(ctx, b.between(2, 6))
	if now := b.recorder.Object(at); now.UID == was.UID && now.Generation == was.Generation && now.Content == was.Content {
		return false
	}
	deliver()
	return true
}
