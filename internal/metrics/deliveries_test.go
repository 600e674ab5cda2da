package metrics

import (
	"testing"
	"time"

	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/render"
)

func copyOn(cluster string, phase deliver.Phase, edits ...func(*engine.Copy)) engine.Copy {
	c := engine.Copy{
		Cluster: cluster, Want: deliver.Want{Ref: object.Ref{Name: "flags"}, Manifest: &render.Manifest{}},
		Report: deliver.Report{Phase: phase, Found: deliver.Exists},
	}
	for _, edit := range edits {
		edit(&c)
	}
	return c
}

func TestEachOutcomeIsCountedAgainstTheLast(t *testing.T) {
	held := func(c *engine.Copy) { c.Want.Hold, c.Message = "suspended", "suspended" }
	away := func(c *engine.Copy) { c.Away, c.Found = true, deliver.Unseen }
	leaving := func(c *engine.Copy) { c.Want.Action = deliver.Delete }
	repaired := func(n uint32) func(*engine.Copy) { return func(c *engine.Copy) { c.Repairs = n } }
	working, done, stuck := copyOn("b", deliver.Working), copyOn("b", deliver.Done), copyOn("b", deliver.Stuck)

	// A second passes between the steps.
	for name, c := range map[string]struct {
		steps  [][]engine.Copy
		want   counts
		oldest time.Duration
	}{
		"a start delivers nothing":       {steps: [][]engine.Copy{{copyOn("b", deliver.Unknown)}, {done}}},
		"lag lasts through trouble":      {steps: [][]engine.Copy{{working}, {stuck}, {stuck}, {done}}, want: counts{errors: 1, delivered: 1, lag: 3 * time.Second}},
		"a change under way has an age":  {steps: [][]engine.Copy{{working}, {working}}, oldest: 2 * time.Second},
		"a hold is neither lag nor harm": {steps: [][]engine.Copy{{working}, {copyOn("b", deliver.Stuck, held)}, {working}, {done}}, want: counts{delivered: 1, lag: time.Second}},
		"a removal ends with its copy":   {steps: [][]engine.Copy{{copyOn("b", deliver.Working, leaving)}, {}}, want: counts{delivered: 1, lag: time.Second}},
		"neighbours come and go":         {steps: [][]engine.Copy{{copyOn("a", deliver.Done), stuck}, {stuck, copyOn("c", deliver.Stuck)}}, want: counts{errors: 1}},
		"an outage repeats no repair": {
			steps: [][]engine.Copy{{done}, {copyOn("b", deliver.Done, repaired(2))}, {copyOn("b", deliver.Stuck, away)}, {copyOn("b", deliver.Done, repaired(2))}},
			want:  counts{repairs: 2},
		},
	} {
		t.Run(name, func(t *testing.T) {
			d, now := New(nil).Deliveries(), time.Unix(1, 0)
			d.now = func() time.Time { return now }
			for _, copies := range c.steps {
				d.Publish(object.Key{}, &engine.Outcome{Copies: copies})
				now = now.Add(time.Second)
			}
			if members, oldest := d.read(); members["b"] != c.want || oldest["b"] != c.oldest {
				t.Errorf("got %+v and an age of %s, want %+v and %s", members["b"], oldest["b"], c.want, c.oldest)
			}
		})
	}
}
