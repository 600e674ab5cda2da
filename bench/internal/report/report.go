// Package report collects the benchmarks' figures and prints their medians and ratios.
package report

import (
	"encoding/json"
	"math"
	"slices"
)

// Unfinished is the figure of what did not end within the time limit. It counts as more than any other.
var Unfinished = math.Inf(1)

// Figures are measurements by the title of their row. What was not collected is absent.
type Figures map[string]float64

// MarshalJSON spells out Unfinished, for which JSON has no number.
func (f Figures) MarshalJSON() ([]byte, error) {
	values := map[string]any{}
	for title, value := range f {
		if values[title] = value; value == Unfinished {
			values[title] = "unfinished"
		}
	}
	return json.Marshal(values)
}

// A Row is one kind of figure. Its title ends with the unit.
type Row struct {
	Title    string
	Decimals int
}

// A Report is the outcome of one run.
type Report struct {
	// Caption states the workload and the machine.
	Caption    string    `json:"caption"`
	Rows       []Row     `json:"-"`
	Contenders []*Result `json:"contenders"`
}

// A Result is one contender's figures.
type Result struct {
	Name string `json:"name"`
	// Against names the contenders to which its ratios are shown.
	Against []string  `json:"-"`
	Median  Figures   `json:"median"`
	Rounds  []Figures `json:"rounds"`
	// Failure is what ended its rounds early.
	Failure string `json:"failure,omitempty"`
}

// Add takes in a round. Each median is over the rounds that have that figure.
func (r *Result) Add(round Figures) {
	r.Rounds = append(r.Rounds, round)
	if r.Median == nil {
		r.Median = Figures{}
	}
	for title := range round {
		r.Median[title] = Median(r.values(title))
	}
}

func (r *Result) values(title string) (values []float64) {
	for _, round := range r.Rounds {
		if value, ok := round[title]; ok {
			values = append(values, value)
		}
	}
	return values
}

// Median needs at least one value.
func Median[T ~float64 | ~int64](values []T) T {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
