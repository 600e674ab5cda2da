package relay

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/phrase"
)

func spelled[T any](line T) []byte {
	var out bytes.Buffer
	_ = write(newWire(&out), line)
	return out.Bytes()
}

// FuzzAnswer checks that whatever an agent reports is fit to be stored and shown once it is vetted.
func FuzzAnswer(f *testing.F) {
	seen := done
	seen.Seen.Status, seen.Seen.Finished, seen.Message = `{"a":1}`, true, "one\ntwo\x1b"
	f.Add(spelled(answer{Report: &report{Number: 1, Report: seen, Live: []byte(`{"metadata":{"name":"a"}}`)}}))
	f.Add(spelled(answer{Report: &report{Report: deliver.Report{Phase: 9}, Live: []byte(`null`)}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		line, err := read[answer](newWire(bytes.NewBuffer(data)))
		if err != nil || line.Report == nil {
			return
		}
		r := line.Report.vetted()
		if text := r.Message + r.Seen.Problem; text != phrase.Line(text) || len(text) > 6*maxMessage || r.Phase < deliver.Working || r.Phase > deliver.Stuck ||
			len(r.UID) > maxUID || r.Seen.Status != "" && !json.Valid([]byte(r.Seen.Status)) || r.Live != nil && !json.Valid(r.Live.JSON) {
			t.Fatalf("%+v passed", r)
		}
	})
}

// FuzzCommand checks that an order which an agent takes means the same when it has been written and read again.
func FuzzCommand(f *testing.F) {
	f.Add(spelled(command{Order: newOrder(wantOf("flags", "1"), 0), Number: 1}))
	f.Add([]byte(`{"order":{"recipe":7,"manifest":null},"sweep":[1]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		first, err := read[command](newWire(bytes.NewBuffer(data)))
		if err != nil || first.Order == nil {
			return
		}
		again, err := read[command](newWire(bytes.NewBuffer(spelled(first))))
		if err != nil || !bytes.Equal(spelled(first), spelled(again)) {
			t.Fatalf("%s came back as %s, %v", spelled(first), spelled(again), err)
		}
		if rules, err := newCookbook().rules(first.Order); (err == nil) != (first.Order.Recipe == 0) || err == nil && first.Order.want(rules).Rules == nil {
			t.Fatalf("recipe %d, which was not sent: %v", first.Order.Recipe, err)
		}
	})
}

func TestAnAgentCannotGiveTheEnginesReasons(t *testing.T) {
	for sent, want := range map[deliver.Reason]deliver.Reason{
		deliver.Stranger: deliver.Stranger, deliver.Blind: deliver.Blind,
		deliver.Clash: deliver.Other, deliver.Paused: deliver.Other, deliver.KeptForWorkload: deliver.Other, -1: deliver.Other,
	} {
		r := report{Report: deliver.Report{Phase: deliver.Stuck, Reason: sent}}
		if got := r.vetted(); got != (deliver.Report{Phase: deliver.Stuck, Reason: want}) {
			t.Errorf("reason %d came out as %+v, want reason %d", sent, got, want)
		}
	}
}

func TestAnAgentsReportsMayWeighOnlySoMuch(t *testing.T) {
	onBench(t, func(_ *testing.T, b *bench) {
		heavy := done
		heavy.Seen.Status = strings.Repeat("1", object.MostSentBytes)
		tell := func(n int) deliver.Want {
			want := wantOf(strconv.Itoa(n), "1")
			number := b.give(want).Number
			b.hear(b.call, number, 1, heavy)
			b.hear(b.call, number, 2, heavy)
			return want
		}
		const room = object.MostKeptBytes / object.MostSentBytes
		for n := range room {
			b.expect(tell(n), deliver.Done, "")
		}
		b.expect(tell(room), deliver.Stuck, "limit of 512 MiB")
		b.Forget(wantOf("0", "1").Key())
		<-b.heard
		b.expect(tell(room+1), deliver.Done, "")
	})
}
