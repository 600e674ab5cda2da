package wide

import (
	"log"
	"slices"
	"time"

	"atoll.dev/atoll/bench/internal/report"
)

// A column is one of the figures that a row may have.
type column int

const (
	// baseline is the time of the same command, sent straight to a cluster.
	baseline column = iota
	returned
	// held is the time until all members hold the result.
	held
	// hubCPU is what the hub spends until it is calm again.
	hubCPU
)

var headings = [...]string{"straight to a cluster, ms", "Atoll, ms", "on all members, ms", "hub CPU, ms"}

// A table has its rows in the order in which they were measured.
type table struct {
	caption string
	rows    []report.Row
	figures [len(headings)]report.Figures
}

func (t *table) note(title string, c column, took time.Duration) {
	if row := (report.Row{Title: title}); !slices.Contains(t.rows, row) {
		t.rows = append(t.rows, row)
	}
	if t.figures[c] == nil {
		t.figures[c] = report.Figures{}
	}
	t.figures[c][title] = float64(took) / float64(time.Millisecond)
	log.Printf("%s: %s: %d", title, headings[c], took.Milliseconds())
}

func (t *table) report() *report.Report {
	r := &report.Report{Caption: t.caption, Rows: t.rows}
	for c, figures := range t.figures {
		result := &report.Result{Name: headings[c]}
		result.Add(figures)
		r.Contenders = append(r.Contenders, result)
	}
	return r
}
