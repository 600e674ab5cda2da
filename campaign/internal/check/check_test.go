package check

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"atoll.dev/atoll/campaign/internal/history"
)

var (
	web = history.Key{Resource: history.Deployment, Namespace: "shop", Name: "web"}
	onA = history.Place{Member: "a", Key: web}
	onB = history.Place{Member: "b", Key: web}
	env = history.PlaceOf("a", history.ConfigMap, "shop", "env")
	// shop is the namespace of the others.
	shop = history.PlaceOf("a", history.Namespace, "", "shop")

	wanted  = history.Wish{Fate: history.Wanted, Content: "r1", Replicas: 6, Total: 6, Floor: 6}
	moved   = history.Wish{Fate: history.Moved, Total: 6, Floor: 6}
	deleted = history.Wish{Fate: history.Deleted}
)

// A story is a round that is told one second at a time. It begins with web healthy on a, and listed there.
type story struct {
	history.Round
	now     time.Duration
	objects map[history.Place]history.Object
}

func begin() *story {
	s := &story{objects: map[history.Place]history.Object{}}
	s.Wishes = map[history.Place]history.Wish{onA: wanted, onB: moved}
	return s.list(onA, false).create(history.Hub, onA).ready(onA)
}

func (s *story) tick() history.Span {
	s.now += time.Second
	return history.Span{From: s.now, Until: s.now}
}

func (s *story) wait() *story {
	s.now += 2 * lag
	return s
}

func (s *story) wish(at history.Place, wish history.Wish) *story {
	s.Steps = append(s.Steps, history.Step{Span: s.tick(), Wishes: map[history.Place]history.Wish{at: wish}})
	return s
}

func (s *story) list(at history.Place, dropped bool) *story {
	from := s.tick().From
	for i, l := range s.Listings {
		if l.Place == at {
			s.Listings[i].Until = min(l.Until, from)
		}
	}
	s.Listings = append(s.Listings, history.Listing{Span: history.Span{From: from, Until: history.Never}, Place: at, Dropped: dropped, UID: s.objects[at].UID})
	return s
}

func (s *story) write(actor history.Actor, at history.Place, change func(*history.Object)) *story {
	w := history.Write{Span: s.tick(), Place: at, Actor: actor, Before: s.objects[at], After: s.objects[at]}
	if change(&w.After); w.After != w.Before && w.After.Exists() {
		w.After.Version = fmt.Sprint(s.now)
	}
	s.Writes, s.objects[at] = append(s.Writes, w), w.After
	return s
}

func (s *story) create(actor history.Actor, at history.Place) *story {
	return s.write(actor, at, func(o *history.Object) {
		*o = history.Object{UID: fmt.Sprint(s.now), Born: s.now, Marked: true, Planted: actor == history.Rival, Content: "r1", Replicas: 6}
	})
}

func (s *story) ready(at history.Place) *story {
	return s.write(history.Controller, at, func(o *history.Object) { o.Ready = o.Replicas })
}

func (s *story) scale(at history.Place, n int32) *story {
	return s.write(history.Hub, at, func(o *history.Object) { o.Replicas = n })
}

func (s *story) edit(at history.Place, content string) *story {
	return s.write(history.Agent, at, func(o *history.Object) { o.Content = content })
}

func (s *story) delete(actor history.Actor, at history.Place) *story {
	return s.write(actor, at, func(o *history.Object) { *o = history.Object{} })
}

func (s *story) release(at history.Place) *story {
	return s.write(history.Hub, at, func(o *history.Object) { o.Marked = false })
}

// move asks for web to go to b, and has the hub make a copy there.
func (s *story) move() *story {
	return s.wish(onA, moved).wish(onB, wanted).list(onB, false).create(history.Hub, onB)
}

// replace has the rival make web anew on a.
func (s *story) replace() *story { return s.delete(history.Rival, onA).create(history.Rival, onA) }

// needEnv has web refer to env, which the hub has decided to drop.
func (s *story) needEnv() *story {
	return s.create(history.Hub, env).write(history.Hub, onA, func(o *history.Object) { o.Needs = "env" }).wish(env, moved).list(env, true)
}

// restore loses the store, and has the hub paused for a moment.
func (s *story) restore() *story {
	lost := s.tick().From
	for i, l := range s.Listings {
		s.Listings[i].Until = min(l.Until, lost)
	}
	s.Paused = s.tick()
	return s
}

// then changes what no other method can.
func (s *story) then(change func(*story)) *story {
	change(s)
	return s
}

func checksOf(violations []Violation) (names []string) {
	for _, v := range violations {
		names = append(names, v.Check)
	}
	return names
}

func TestSafety(t *testing.T) {
	const hub = history.Hub
	half := history.Wish{Fate: history.Wanted, Replicas: 3, Total: 6, Floor: 6}
	for name, c := range map[string]struct {
		story *story
		want  []string
	}{
		"a move that waits is sound":             {begin().move().list(onA, true).ready(onB).delete(hub, onA), nil},
		"a deleted source is its own decision":   {begin().wish(onA, deleted).delete(hub, onA), nil},
		"a move must be stored":                  {begin().move().ready(onB).delete(hub, onA), []string{Decision}},
		"storing it afterwards is too late":      {begin().move().ready(onB).delete(hub, onA).list(onA, true), []string{Decision}},
		"asking afterwards is too late":          {begin().create(hub, env).list(env, true).delete(hub, env).wish(env, moved), []string{Decision}},
		"a deleted source needs its ledger":      {begin().create(hub, env).wish(env, deleted).delete(hub, env), []string{Decision}},
		"a decision needs a user's wish":         {begin().list(onA, true).delete(hub, onA), []string{Decision, Move}},
		"an orphan is not deleted":               {begin().wish(onA, history.Wish{Release: true}).list(onA, true).delete(hub, onA), []string{Decision, Move}},
		"an orphan is released":                  {begin().wish(onA, history.Wish{Release: true}).release(onA), nil},
		"a release needs a wish too":             {begin().list(onA, false).wish(onA, deleted).release(onA), []string{Decision}},
		"a copy with an unrecorded UID is freed": {begin().list(onA, false).delete(history.Rival, onA).create(hub, onA).wish(onA, deleted).release(onA), nil},
		"an order may cross its withdrawal":      {begin().move().list(onA, true).ready(onB).wish(onA, wanted).list(onA, false).delete(hub, onA), nil},
		"an old decision is not for a new copy": {
			begin().wish(env, moved).list(env, true).wish(env, wanted).list(env, false).wait().create(hub, env).delete(hub, env), []string{Decision},
		},
		"a decision that was taken back lapses": {
			begin().move().list(onA, true).ready(onB).wish(onA, wanted).list(onA, false).wait().delete(hub, onA), []string{Decision},
		},
		"a new copy is not dropped for its past": {begin().move().ready(onB).list(onB, true).delete(hub, onB), []string{Decision}},
		"a restored hub leaves a stray":          {begin().move().ready(onB).list(onA, true).restore().delete(hub, onA), []string{Decision}},
		"no other kind is deleted": {
			begin().then(func(s *story) {
				s.Writes = append(s.Writes, history.Write{Span: s.tick(), Actor: hub, Method: http.MethodDelete, Code: http.StatusOK})
			}), []string{Decision},
		},

		"a stranger is not changed":              {begin().replace().edit(onA, "r2"), []string{Stranger}},
		"a stranger is not deleted":              {begin().replace().wish(onA, deleted).delete(hub, onA), []string{Stranger}},
		"a write that a stranger refuses is not": {begin().replace().edit(onA, "r1"), nil},
		"a stranger may lose copied marks":       {begin().replace().release(onA), nil},
		"an orphan is a stranger":                {begin().wish(onA, history.Wish{Release: true}).release(onA).edit(onA, "r2"), []string{Stranger}},
		"a namespace takes no stranger along":    {begin().create(hub, shop).list(shop, false).replace().wish(shop, deleted).delete(hub, shop), []string{Stranger}},

		"an old copy waits for the new one":    {begin().move().list(onA, true).delete(hub, onA), []string{Move}},
		"a share waits for the others":         {begin().wish(onA, half).create(hub, onB).scale(onB, 3).scale(onA, 3), []string{Move}},
		"a share shrinks once they have grown": {begin().wish(onA, half).create(hub, onB).scale(onB, 3).ready(onB).scale(onA, 3), nil},
		"scaling down waits for nobody":        {begin().wish(onA, history.Wish{Fate: history.Wanted, Total: 3, Floor: 3}).scale(onA, 2), nil},
		"a stranger's replicas do not count":   {begin().wish(onA, moved).list(onA, true).create(history.Rival, onB).ready(onB).delete(hub, onA), []string{Move}},
		"the rival's harm is not Atoll's":      {begin().move().list(onA, true).ready(onB).delete(history.Rival, onB).delete(hub, onA), nil},
		"a dependency waits for its Pods":      {begin().needEnv().delete(hub, env), []string{Move}},
		"a dependency follows them":            {begin().needEnv().wish(onA, deleted).delete(hub, onA).delete(hub, env), nil},
		"a restore is no move":                 {begin().restore().scale(onA, 3), nil},

		"an overtaken write undoes nothing": {
			begin().edit(onA, "r3").edit(onA, "r2").then(func(s *story) { s.Writes[len(s.Writes)-1].From -= 2 * time.Second }), []string{Order},
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := Safety(&c.story.Round); !slices.Equal(checksOf(got), c.want) {
				t.Errorf("found %v, want %v", got, c.want)
			}
		})
	}
}

func TestRest(t *testing.T) {
	listen := func(s *story) { s.Quiet = history.Span{From: s.tick().From, Until: history.Never} }
	pause := func(s *story) { s.Paused = history.Span{From: s.tick().From, Until: history.Never} }
	for name, c := range map[string]struct {
		story *story
		want  []string
	}{
		"a fleet as wished is sound":      {begin().then(listen), nil},
		"a wanted copy exists":            {begin().wish(onB, wanted), []string{Convergence}},
		"it has the wanted content":       {begin().edit(onA, "r0"), []string{Convergence}},
		"it has the wanted count":         {begin().scale(onA, 9).ready(onA), []string{Convergence}},
		"it is ours":                      {begin().replace().ready(onA), []string{Convergence}},
		"an old copy is gone":             {begin().move().ready(onB), []string{Convergence}},
		"unless a restore stranded it":    {begin().move().ready(onB).then(func(s *story) { s.End.Stranded = map[history.Place]bool{onA: true} }), nil},
		"a deleted source has left":       {begin().then(func(s *story) { s.End.Terminating = []string{"web"} }), []string{Convergence}},
		"not even an idle write is sent":  {begin().then(listen).edit(onA, "r1"), []string{Silence}},
		"a member's controller may write": {begin().then(listen).ready(onA), nil},
		"nothing is stored":               {begin().then(listen).then(func(s *story) { s.Stored = []history.StoreWrite{{At: s.tick().From}} }), []string{Silence}},
		"a paused hub sends nothing":      {begin().then(pause).scale(onA, 6), []string{Silence}},
		"its agents go on repairing":      {begin().then(pause).edit(onA, "r1"), nil},
	} {
		t.Run(name, func(t *testing.T) {
			c.story.End.Objects = c.story.objects
			if got := All(&c.story.Round); !slices.Equal(checksOf(got), c.want) {
				t.Errorf("found %v, want %v", got, c.want)
			}
		})
	}
}
