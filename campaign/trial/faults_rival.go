package trial

import (
	"context"
	"net/http"

	"atoll.dev/atoll/campaign/internal/member"
	"atoll.dev/atoll/internal/moment"
)

func (b *blow) removeCopy(context.Context) bool {
	b.hit("%s", b.target)
	return b.member.Remove(b.target)
}

func (b *blow) editCopy(context.Context) bool {
	b.hit("%s", b.target)
	return b.member.Edit(b.target)
}

func (b *blow) recreateCopy(context.Context) bool {
	b.hit("%s", b.target)
	return b.member.Recreate(b.target)
}

// plantStranger strikes only if Atoll comes upon the stranger.
func (b *blow) plantStranger(ctx context.Context) bool {
	b.hit("%s", b.target)
	if !b.member.Plant(b.target) {
		return false
	}
	planted := b.recorder.Now()
	moment.Sleep(ctx, tolerated)
	return b.member.NamedSince(b.target, planted)
}

// swapUnderWrite puts a stranger in place after Atoll has looked, and before its write arrives.
func (b *blow) swapUnderWrite(ctx context.Context) (swapped bool) {
	method := pick(b, []string{http.MethodPost, http.MethodPatch, http.MethodDelete, http.MethodDelete})
	swap := b.member.Plant
	if method != http.MethodPost && b.flip() {
		swap = b.member.Recreate
	}
	takes := func(r member.Request) bool { return r.Method == method && member.CanMeddle(r.Place) }
	return setTrap(ctx, b, &b.member.Traps, takes, func(r member.Request, forward func()) bool {
		swapped = swap(r.Place)
		forward()
		return true
	}) && swapped
}
