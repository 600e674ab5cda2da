package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Markdown is a table of the medians with their spread, and one of ratios for each contender that others are measured against.
func (r Report) Markdown() string {
	var rounds, failures []string
	for _, c := range r.Contenders {
		rounds = append(rounds, fmt.Sprintf("%s %d", c.Name, len(c.Rounds)))
		if c.Failure != "" {
			failures = append(failures, fmt.Sprintf("\n%s failed: %s\n", c.Name, c.Failure))
		}
	}
	text := fmt.Sprintf("%s Rounds: %s.\n", r.Caption, strings.Join(rounds, ", ")) + r.table("", r.Contenders, (*Result).spread)
	for _, base := range r.Contenders {
		others := slices.DeleteFunc(slices.Clone(r.Contenders), func(c *Result) bool { return !slices.Contains(c.Against, base.Name) })
		text += r.table("Ratio to "+base.Name, others, base.ratio)
	}
	return text + strings.Join(failures, "")
}

// table has a column for each contender and no empty rows. Without rows it is "".
func (r Report) table(corner string, columns []*Result, cell func(*Result, Row) string) string {
	line := func(cells []string) string { return "| " + strings.Join(cells, " | ") + " |\n" }
	var body string
	for _, row := range r.Rows {
		cells := make([]string, len(columns))
		for i, c := range columns {
			if _, ok := c.Median[row.Title]; ok {
				cells[i] = cell(c, row)
			}
		}
		if strings.Join(cells, "") != "" {
			body += line(append([]string{row.Title}, cells...))
		}
	}
	if body == "" {
		return ""
	}
	header := []string{corner}
	for _, c := range columns {
		header = append(header, c.Name)
	}
	return "\n" + line(header) + strings.Repeat("|---", len(header)) + "|\n" + body
}

func figure(row Row, value float64) string {
	if value == Unfinished {
		return "unfinished"
	}
	return strconv.FormatFloat(value, 'f', row.Decimals, 64)
}

// spread is a median, followed by the lowest and the highest round where those read differently.
func (r *Result) spread(row Row) string {
	values := r.values(row.Title)
	median, least, most := figure(row, r.Median[row.Title]), figure(row, slices.Min(values)), figure(row, slices.Max(values))
	if least == most {
		return median
	}
	return fmt.Sprintf("%s (%s–%s)", median, least, most)
}

// ratio divides another's median by r's own, if it has one.
func (r *Result) ratio(other *Result, row Row) string {
	value, divisor := other.Median[row.Title], r.Median[row.Title]
	switch {
	case divisor <= 0 || divisor == Unfinished || value == Unfinished:
		return ""
	case value < divisor/10:
		return fmt.Sprintf("%.3f×", value/divisor)
	}
	return fmt.Sprintf("%.2f×", value/divisor)
}
