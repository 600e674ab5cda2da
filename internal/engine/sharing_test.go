package engine

import (
	"context"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/engine/claims"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
	"atoll.dev/atoll/internal/render"
)

// orderBook is a Deliverer that keeps its one want, and has it done at once.
type orderBook struct {
	Deliverer
	want deliver.Want
	// removals counts the orders to delete or release.
	removals int
}

func (b *orderBook) Set(want deliver.Want, _ deliver.Past, _ queue.Priority) deliver.Report {
	if b.want = want; want.Action.Removes() {
		b.removals++
	}
	_, report := b.Report(want.Key())
	return report
}

func (b *orderBook) Report(object.Key) (deliver.Want, deliver.Report) {
	return b.want, deliver.Report{Phase: deliver.Done}
}

func (b *orderBook) Forget(object.Key) { b.want = deliver.Want{} }

// sharer is one of several sources that list the same object. Its passes come in any order.
type sharer struct {
	pass
	want  deliver.Want
	since int
}

func (s *sharer) enter(digest string, step int) {
	if s.record == nil {
		rank := s.claims.Line(cart.Key(), "a").NextRank(s.key)
		s.record, s.since = &binding.Record{
			Source: binding.Source{Ref: object.Ref{Name: s.key.Name}},
			Ledger: binding.Ledger{{Object: cart, Copies: []binding.Copy{{Cluster: "a", Rank: rank}}}},
		}, step
		s.indexClaims(s.key, s.record, binding.Changes(nil, s.record), s.fleet.peers)
	}
	s.want = deliver.Want{Ref: cart, Manifest: &render.Manifest{Ref: cart, Digest: digest}}
}

func (s *sharer) dispatchOne() deliver.Report {
	report := s.order(&Copy{Cluster: "a", Entry: s.record.Ledger.Find(cart.Key(), "a"), Want: s.want}, deliver.Past{})
	if s.want.Action.Removes() && report.Phase == deliver.Done {
		s.indexClaims(s.key, nil, binding.Changes(s.record, nil), s.fleet.peers)
		s.record = nil
	}
	return report
}

// The source that came first decides what the object holds, the others say if they differ,
// and the object is deleted when, and only when, the last of them leaves.
func TestSourcesShareAnObject(t *testing.T) {
	wakes := queue.New()
	rapid.Check(t, func(t *rapid.T) {
		book := &orderBook{}
		e := &Engine{queue: wakes, claims: &claims.Index{}}
		var sharers []*sharer
		for i := range 4 {
			sharers = append(sharers, &sharer{pass: pass{
				Engine: e, item: &item{}, key: object.Key{Name: strconv.Itoa(i)}, fleet: &fleet{peers: map[string]peer{"a": {deliverer: book}}},
			}})
		}
		first := func() (oldest *sharer) {
			for _, s := range sharers {
				if s.record != nil && (oldest == nil || s.since < oldest.since) {
					oldest = s
				}
			}
			return oldest
		}

		for step := range rapid.IntRange(1, 60).Draw(t, "steps") {
			s := sharers[rapid.IntRange(0, len(sharers)-1).Draw(t, "source")]
			switch action := rapid.SampledFrom([]string{"x", "y", "delete", "pass", "pass"}).Draw(t, "action"); {
			case action == "x" || action == "y":
				s.enter(action, step)
			case s.record == nil:
			case action == "delete":
				s.want = deliver.Want{Ref: cart, Action: deliver.Delete}
			default:
				before, leads := *book, s == first()
				report := s.dispatchOne()
				switch removed := book.removals > before.removals; {
				case removed != (first() == nil):
					t.Fatalf("removed is %v, and the first source left is %v", removed, first())
				case s.record == nil:
				case leads && !book.want.Manifest.Same(s.want.Manifest), !leads && book.want != before.want:
					t.Fatalf("the member was told %+v by a source for which leading is %v", book.want, leads)
				case report.Phase == deliver.Done && book.want.Manifest.Digest != s.want.Manifest.Digest:
					t.Fatal("a source was told that the member holds its manifest, which it does not")
				}
			}
		}
	})
}

// Sources come and go one at a time, oldest first, which changes the leader as often as can be.
func TestSharersWakeOnlyThoseConcerned(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const count = 100
		e := &Engine{queue: queue.New(), claims: &claims.Index{}}
		members := &fleet{peers: map[string]peer{"a": {deliverer: &orderBook{}}}}
		sharers, reports, passes := map[string]*sharer{}, map[string]deliver.Report{}, 0
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		go e.queue.Run(ctx, 1, func(_ context.Context, key object.Key) time.Duration {
			if passes++; sharers[key.Name].record != nil {
				reports[key.Name] = sharers[key.Name].dispatchOne()
			}
			return 0
		})
		settle := func(s *sharer) {
			e.queue.Add(queue.Routine, s.key)
			synctest.Wait()
		}
		join := func(name, digest string) {
			sharers[name] = &sharer{pass: pass{Engine: e, item: &item{}, key: object.Key{Name: name}, fleet: members}}
			sharers[name].enter(digest, 0)
			settle(sharers[name])
		}

		for i := range count {
			join(strconv.Itoa(i), "x")
		}
		join("rival", "y")
		for i := range count {
			s := sharers[strconv.Itoa(i)]
			if got := reports["rival"].Message; !strings.Contains(got, s.key.String()+",") {
				t.Fatalf("while %s leads, the rival says %q", s.key, got)
			}
			s.want = deliver.Want{Ref: cart, Action: deliver.Delete}
			settle(s)
		}
		if reports["rival"].Phase != deliver.Done || passes > 10*count {
			t.Errorf("after %d passes the rival says %+v", passes, reports["rival"])
		}
	})
}

func TestAFollowerIsNotToldThatItsWayIsKept(t *testing.T) {
	plain := deliver.Want{Ref: cart, Manifest: &render.Manifest{Ref: cart, Digest: "x"}}
	seeding, adopting := plain, plain
	seeding.Method, adopting.Adopt = &deliver.Method{CreateOnly: true}, true
	done, stranger := deliver.Report{Phase: deliver.Done}, deliver.Report{Phase: deliver.Stuck, Reason: deliver.Stranger}
	for name, c := range map[string]struct {
		given, want deliver.Want
		report      deliver.Report
		clash       bool
	}{
		"the leader repairs nothing":   {seeding, plain, done, true},
		"the leader does more":         {plain, seeding, done, false},
		"the leader leaves a stranger": {plain, adopting, stranger, true},
		"there is nothing to adopt":    {plain, adopting, done, false},
	} {
		if got := follow(claims.Claim{}, c.want, object.Key{}, c.given, c.report); (got.Reason == deliver.Clash) != c.clash {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

// Each of them finds the other still there when it decides to leave.
func TestSharersThatLeaveTogetherSpareAnOccupiedNamespace(t *testing.T) {
	shop := object.Ref{Resource: object.Resource{Version: "v1", Kind: "Namespace"}, Name: cart.Namespace}
	book := &orderBook{}
	e := idleEngine(t)
	putCopy(e, cart.Name, true, binding.Copy{})

	var passes []*pass
	for _, name := range []string{"one", "two"} {
		record := &binding.Record{
			Source: binding.Source{Ref: object.Ref{Name: name}}, Decision: binding.Decision{Deleted: true},
			Ledger: binding.Ledger{}.Enter(shop, []string{"a"}),
		}
		e.indexClaims(record.Source.Key(), record, binding.Changes(nil, record), nil)
		passes = append(passes, &pass{
			Engine: e, item: &item{record: record, intent: &Intent{Deleted: true}}, key: record.Source.Key(),
			fleet: &fleet{peers: map[string]peer{"a": {deliverer: book}}},
		})
	}
	var copies []Copy
	for _, p := range passes {
		entry := p.record.Ledger.Find(shop.Key(), "a")
		copies = append(copies, Copy{Cluster: "a", Entry: entry, Want: p.want(shop, entry, nil)})
	}
	for i, p := range passes {
		p.order(&copies[i], deliver.Past{})
	}
	if book.want.Action != deliver.Delete || book.want.Hold != holdOccupied {
		t.Errorf("the member was told %+v, want a deletion that waits for the Namespace to empty", book.want)
	}
}
