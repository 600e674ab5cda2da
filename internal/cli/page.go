package cli

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"atoll.dev/atoll/internal/phrase"
)

// say prints one line, which may hold text from a member.
func say(w io.Writer, format string, args ...any) {
	_, _ = fmt.Fprintln(w, phrase.Line(fmt.Sprintf(format, args...)))
}

// A page collects text for a terminal. Adjacent lines of several cells become a table.
type page struct{ text bytes.Buffer }

func (p *page) line(cells ...string) {
	for i, cell := range cells {
		if i > 0 {
			p.text.WriteByte('\t')
		}
		p.text.WriteString(phrase.Line(cell))
	}
	p.text.WriteByte('\n')
}

func (p *page) linef(format string, args ...any) { p.line(fmt.Sprintf(format, args...)) }

// paragraph sets lines, if there are any, apart from what came before.
func (p *page) paragraph(lines ...string) {
	if len(lines) > 0 {
		p.line()
	}
	for _, line := range lines {
		p.line(line)
	}
}

// table sets rows, if there are any, apart from what came before.
func (p *page) table(rows [][]string, headings ...string) {
	if len(rows) == 0 {
		return
	}
	p.line()
	p.line(headings...)
	for _, row := range rows {
		p.line(row...)
	}
}

func (p *page) String() string {
	var aligned, trimmed strings.Builder
	table := tabwriter.NewWriter(&aligned, 0, 0, 3, ' ', 0)
	_, _ = table.Write(p.text.Bytes()) // A Builder does not fail.
	_ = table.Flush()
	for line := range strings.Lines(aligned.String()) {
		trimmed.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return trimmed.String()
}

// tally is so many out of a total.
type tally struct {
	Count int32 `json:"count"`
	Total int32 `json:"total"`
}

func (t *tally) String() string {
	if t == nil {
		return "-"
	}
	return fmt.Sprintf("%d/%d", t.Count, t.Total)
}

func yesOrNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "no"
}

// alike gathers the clusters that would have the same row, in the order in which the rows first come.
type alike[Row comparable] struct {
	rows     []Row
	clusters map[Row][]string
}

func (a *alike[Row]) add(cluster string, row Row) {
	if a.clusters == nil {
		a.clusters = map[Row][]string{}
	}
	if a.clusters[row] == nil {
		a.rows = append(a.rows, row)
	}
	a.clusters[row] = append(a.clusters[row], cluster)
}
