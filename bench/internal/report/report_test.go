package report

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTablesHaveMediansSpreadsAndTheRatiosThatExist(t *testing.T) {
	contender := func(name string, against []string, rounds ...Figures) *Result {
		r := &Result{Name: name, Against: against}
		for _, round := range rounds {
			r.Add(round)
		}
		return r
	}
	const create, remove, idle = "Create, s", "Delete, s", "Idle, MiB"
	r := Report{Caption: "Members: 10.", Rows: []Row{{create, 2}, {"Status, s", 2}, {remove, 1}, {idle, 0}}, Contenders: []*Result{
		contender("floor", nil, Figures{create: Unfinished, remove: 4}, Figures{create: 9, remove: 4}, Figures{create: 10, remove: 4}),
		contender("peer", []string{"floor"}, Figures{create: 500, remove: Unfinished, idle: 600}, Figures{create: 300, remove: 50}),
		contender("atoll", []string{"floor", "peer"}, Figures{create: 16, remove: 5, idle: 300}),
		{Name: "broken", Failure: "no answer"},
	}}
	want := `Members: 10. Rounds: floor 3, peer 2, atoll 1, broken 0.

|  | floor | peer | atoll | broken |
|---|---|---|---|---|
| Create, s | 10.00 (9.00–unfinished) | 400.00 (300.00–500.00) | 16.00 |  |
| Delete, s | 4.0 | unfinished (50.0–unfinished) | 5.0 |  |
| Idle, MiB |  | 600 | 300 |  |

| Ratio to floor | peer | atoll |
|---|---|---|
| Create, s | 40.00× | 1.60× |
| Delete, s |  | 1.25× |

| Ratio to peer | atoll |
|---|---|
| Create, s | 0.040× |
| Idle, MiB | 0.50× |

broken failed: no answer
`
	if diff := cmp.Diff(want, r.Markdown()); diff != "" {
		t.Error(diff)
	}
}

func TestUnfinishedFigureIsAWordInJSON(t *testing.T) {
	got, err := json.Marshal(Figures{"a": 1.5, "b": Unfinished})
	if err != nil || string(got) != `{"a":1.5,"b":"unfinished"}` {
		t.Errorf("got %s and %v", got, err)
	}
}
