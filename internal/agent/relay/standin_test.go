package relay

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/types"

	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
	"atoll.dev/atoll/internal/render"
)

// bench is a StandIn whose agent is played by the test, in virtual time.
type bench struct {
	*StandIn
	t     *testing.T
	calls chan net.Conn
	conn  net.Conn
	wire  *wire
	heard chan command
}

func onBench(t *testing.T, test func(*testing.T, *bench)) {
	synctest.Test(t, func(t *testing.T) {
		b := &bench{t: t, calls: make(chan net.Conn)}
		b.StandIn = NewStandIn(deliver.Options{Mark: "m", Changed: func(object.Key) {}}, "uid", Epoch{}, func(ctx context.Context) (net.Conn, error) {
			select {
			case conn := <-b.calls:
				return conn, nil
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		})
		go b.Run(t.Context())
		b.Connect(mirror.Client{})
		b.answer()
		test(t, b)
	})
}

// answer takes the next call, as an agent that holds some orders.
func (b *bench) answer(held ...holding) {
	near, far := net.Pipe()
	b.calls <- far
	w, heard := newWire(near), make(chan command, 100)
	b.conn, b.wire, b.heard = near, w, heard
	if _, err := read[hello](w); err != nil {
		b.t.Fatal(err)
	}
	go func() {
		for c, err := read[command](w); err == nil; c, err = read[command](w) {
			heard <- c
		}
	}()
	for _, h := range held {
		b.say(answer{Holding: &h})
	}
	b.say(answer{Agent: &Agent{}})
}

func (b *bench) say(line answer) {
	if err := write(b.wire, line); err != nil {
		b.t.Fatal(err)
	}
	synctest.Wait()
}

func (b *bench) report(number uint64, r deliver.Report) {
	b.say(answer{Report: &report{Number: number, Version: number + 100, Report: r}})
}

// give sets a want, and returns the order that the agent gets.
func (b *bench) give(want deliver.Want) command {
	b.Set(want, deliver.Past{Unsent: true}, queue.Routine)
	return <-b.heard
}

func (b *bench) expect(want deliver.Want, phase deliver.Phase, message string) {
	b.t.Helper()
	if _, got := b.Report(want.Key()); got.Phase != phase || !strings.Contains(got.Message, message) {
		b.t.Errorf("the report is %+v, want phase %d and %q", got, phase, message)
	}
}

func wantOf(name, digest string) deliver.Want {
	ref := object.Ref{Resource: object.Resource{Version: "v1", Kind: "ConfigMap", Plural: "configmaps"}, Namespace: "shop", Name: name}
	rules := kind.Of(ref.GroupKind())
	return deliver.Want{Ref: ref, Rules: rules, Manifest: &render.Manifest{Ref: ref, Rules: rules, Digest: digest, JSON: []byte(`{"data":{}}`)}}
}

var done = deliver.Report{Phase: deliver.Done, UID: "u1", Present: true}

func TestAReportCountsOnlyForItsOwnOrder(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		one, two := wantOf("flags", "1"), wantOf("flags", "2")
		first, second, third := b.give(one), b.give(two), b.give(one)
		for _, number := range []uint64{0, first.Number, second.Number, third.Number + 1} {
			b.report(number, done)
			b.expect(one, deliver.Working, "")
		}
		b.report(third.Number, done)
		b.expect(one, deliver.Done, "")
		if len(b.entries) != 1 || !first.Order.Past.Unsent || third.Order.Past.Unsent {
			t.Errorf("there are %d entries, and the pasts were %+v and %+v", len(b.entries), first.Order.Past, third.Order.Past)
		}
	})
}

func TestAReportThatMakesNoSenseIsNotKept(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		want := wantOf("flags", "1")
		number := b.give(want).Number
		for _, r := range []deliver.Report{
			{Phase: 9},
			{Phase: deliver.Done, UID: types.UID(strings.Repeat("u", maxUID+1))},
			{Phase: deliver.Done, Seen: kind.Observation{Status: `{"a":1},"spec":{}`}},
			{Phase: deliver.Done, Seen: kind.Observation{Finished: true, Status: `"` + strings.Repeat("x", maxFinal) + `"`}},
		} {
			b.report(number, done)
			b.report(number, r)
			b.expect(want, deliver.Stuck, "makes no sense")
		}
		b.say(answer{Report: &report{Number: number, Report: deliver.Report{Phase: deliver.Stuck, Message: strings.Repeat("\x1b", 1<<20)}, Live: []byte(`{}`)}})
		if _, got := b.Report(want.Key()); len(got.Message) > maxMessage || strings.Contains(got.Message, "\x1b") || got.Live != nil {
			t.Errorf("a message of %d bytes and an object that was not asked for (%v) were kept", len(got.Message), got.Live)
		}
		if _, err := io.WriteString(b.conn, `{"report":{"live":"`+strings.Repeat("x", 2*object.MostSentBytes)); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("an endless line ended with %v", err)
		}
	})
}

func TestOnlyDifferencesTravelAfterABreak(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		var held []holding
		same := wantOf("same", "1")
		for _, want := range []deliver.Want{same, wantOf("moved-on", "1"), wantOf("edited", "1"), wantOf("lost", "1")} {
			c := b.give(want)
			b.report(c.Number, done)
			held = append(held, holding{Key: sum(want.Key()), Tag: c.Order.Tag, Version: c.Number + 100})
		}
		_ = b.conn.Close()
		time.Sleep(grace / 2)
		b.expect(same, deliver.Done, "")
		time.Sleep(grace)
		b.expect(same, deliver.Stuck, whyBroken)

		b.Set(wantOf("edited", "2"), deliver.Past{}, queue.Fresh)
		held[1].Version++
		held[3] = holding{Key: sum(wantOf("not-set-yet", "1").Key()), Tag: 1, Version: 1}
		b.answer(held...)
		got := map[string]string{}
		for range len(b.heard) {
			switch c := <-b.heard; {
			case c.Ask != nil:
				got[c.Ask.Name] = "ask"
			case c.Order != nil:
				got[c.Order.Want.Name] = "order for " + string(c.Order.Past.UID)
			default:
				t.Errorf("the hub sent %+v", c)
			}
		}
		if diff := cmp.Diff(map[string]string{"moved-on": "ask", "edited": "order for u1", "lost": "order for u1"}, got); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
		b.expect(same, deliver.Done, "")
		b.report(1, deliver.Report{Phase: deliver.Stuck, Message: "news"})
		b.expect(same, deliver.Stuck, "news")
	})
}

func TestCallsThatKeepBreakingUnsettleNoReport(t *testing.T) {
	onBench(t, func(_ *testing.T, b *bench) {
		want := wantOf("flags", "1")
		c := b.give(want)
		b.report(c.Number, done)
		for range 10 {
			_ = b.conn.Close()
			time.Sleep(lastRedial * 3 / 2)
			b.expect(want, deliver.Done, "")
			b.answer(holding{Key: sum(want.Key()), Tag: c.Order.Tag, Version: c.Number + 100})
		}
	})
}

func TestASilentAgentIsNamed(t *testing.T) {
	onBench(t, func(_ *testing.T, b *bench) {
		want := wantOf("flags", "1")
		b.give(want)
		time.Sleep(patience - time.Second)
		b.expect(want, deliver.Working, "")
		time.Sleep(patience / 2)
		b.expect(want, deliver.Stuck, whySilent)
	})
}

// Agents store orders, and outlive hubs' releases, so a renamed field is a change of format.
// A moved one changes only the tags, so that each order travels once more.
func TestAnOrderKeepsItsSpelling(t *testing.T) {
	want := wantOf("flags", "1")
	want.Action, want.Method, want.Executor = deliver.Delete, &deliver.Method{CreateOnly: true}, "ida"
	want.Show, want.Adopt, want.SpareData, want.Hold = true, true, true, "wait"
	o := newOrder(want, 7)
	o.Tag, o.Past = 0, deliver.Past{UID: "u1", Final: kind.Observation{Finished: true}}
	const spelling = `{"want":{"resource":{"version":"v1","kind":"ConfigMap","plural":"configmaps"},"namespace":"shop","name":"flags",` +
		`"Method":{"createOnly":true},"Executor":"ida","Hold":"wait","Action":2,"Show":true,"Adopt":true,"SpareData":true},` +
		`"recipe":7,"digest":"1","manifest":{"data":{}},"past":{"UID":"u1","Final":{"finished":true}}}`
	if got, err := json.Marshal(o, encoding); err != nil || string(got) != spelling {
		t.Errorf("got %s (%v), want %s", got, err, spelling)
	}
	if err := json.Unmarshal([]byte(`{"want":{"Method":{"fromANewerHub":true}}}`), new(order), encoding); err == nil {
		t.Error("an order was taken without one of its fields")
	}
}
