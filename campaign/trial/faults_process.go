package trial

import (
	"context"
	"time"

	"atoll.dev/atoll/campaign/internal/fleet"
	"atoll.dev/atoll/campaign/internal/history"
	"atoll.dev/atoll/internal/moment"
)

// killing returns a spring that kills the sender with its write unsent, on its way, or done but unanswered.
func (b *blow) killing(p *fleet.Program) spring {
	when := pick(b, []string{"before", "during", "after"})
	return func(forward func()) bool {
		b.hit("%s %s %s", p.Name, when, b.detail)
		if when == "after" {
			forward()
		}
		if p.Kill(); when == "during" {
			forward()
		}
		return false
	}
}

// alone runs a fault unless another has the same program.
func (b *blow) alone(program string, strike func() bool) bool {
	if _, taken := b.busy.LoadOrStore(program, true); taken {
		return false
	}
	defer b.busy.Delete(program)
	return strike()
}

// must ends the campaign if a program cannot be stopped or started.
func (b *blow) must(err error) bool {
	if err != nil {
		b.abort(err)
	}
	return err == nil
}

func (b *blow) withLeader(ctx context.Context, strike func(leader *fleet.Replica, expire func()) bool) bool {
	return b.alone("hub", func() bool {
		leader, expire := b.fleet.Leader(ctx)
		if leader == nil {
			return false
		}
		b.hit("%s", leader.Name)
		return strike(leader, expire)
	})
}

// killLeader mostly cuts the dead leader's lease short, since waiting it out tests nothing new.
func (b *blow) killLeader(ctx context.Context, at func(context.Context, spring) bool) bool {
	return b.withLeader(ctx, func(leader *fleet.Replica, expire func()) bool {
		if !at(ctx, b.killing(leader.Program)) {
			return false
		}
		if b.dice.IntN(5) > 0 {
			moment.Sleep(ctx, time.Second)
			expire()
		}
		return b.must(leader.Start())
	})
}

func (b *blow) killLeaderAtStoreWrite(ctx context.Context) bool {
	return b.killLeader(ctx, b.atStoreWrite)
}

func (b *blow) killLeaderAtMemberWrite(ctx context.Context) bool {
	b.turnTo(history.Hub)
	return b.killLeader(ctx, b.atMemberWrite)
}

func (b *blow) stopLeader(ctx context.Context) bool {
	return b.withLeader(ctx, func(leader *fleet.Replica, _ func()) bool { return b.must(leader.Stop()) && b.must(leader.Start()) })
}

// freezeLeader lets a leader wake with its work in hand, after another has taken over and acted.
func (b *blow) freezeLeader(ctx context.Context) bool {
	return b.withLeader(ctx, func(leader *fleet.Replica, _ func()) bool {
		defer b.fleet.Freeze(leader)()
		succeeded := b.during(ctx, time.Minute, func(ctx context.Context) bool {
			for ; ctx.Err() == nil; moment.Sleep(ctx, pace) {
				if next, _ := b.fleet.Leader(ctx); next != nil {
					return true
				}
			}
			return false
		})
		moment.Sleep(ctx, b.between(1, 3))
		return succeeded
	})
}

func (b *blow) killAgent(ctx context.Context) bool {
	return b.withAgent(ctx, func(agent *fleet.Program) bool {
		agent.Kill()
		return true
	})
}

func (b *blow) killAgentAtWrite(ctx context.Context) bool {
	return b.withAgent(ctx, func(agent *fleet.Program) bool { return b.atMemberWrite(ctx, b.killing(agent)) })
}

func (b *blow) withAgent(ctx context.Context, kill func(*fleet.Program) bool) bool {
	b.turnTo(history.Agent)
	agent := b.member.Agent
	b.hit("%s", agent.Name)
	return b.alone(agent.Name, func() bool {
		if !kill(agent) {
			return false
		}
		moment.Sleep(ctx, b.between(0, 1))
		return b.must(agent.Start())
	})
}

// turnTo aims at a member that a certain part of Atoll writes to.
func (b *blow) turnTo(writer history.Actor) {
	for b.member.Writer != writer {
		b.member = pick(b, b.fleet.Members)
	}
}
