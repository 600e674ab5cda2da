package cli

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/phrase"
)

// mostReasonLines fit a screen, with what goes above them.
const mostReasonLines = 16

type whyReport struct {
	*v1alpha1.Explanation
	all bool
}

func (r whyReport) write(p *page) {
	p.line(r.Summary + ".")
	for _, note := range r.Notes {
		p.line(note)
	}
	r.writePolicies(p)
	var rows [][]string
	for _, l := range r.lines() {
		rows = append(rows, []string{l.names(r.all), l.field, l.chosen, l.reason})
	}
	p.table(rows, "CLUSTERS", "FIELD", "CHOSEN", "REASON")
	for _, v := range r.Variants {
		how := "differs from the template"
		if v.Diff == "" {
			how = "as the template"
		}
		p.paragraph(fmt.Sprintf("%s on %s: %s", object.Key(v.Object), listClusters(v.Clusters, r.all), cmp.Or(v.Withheld, how)))
		writeDiff(p, v.Diff)
	}
}

func (r whyReport) writePolicies(p *page) {
	var rows [][]string
	for i, v := range r.Policies {
		outcome := strings.ToLower(v.Outcome)
		if i == 0 && v.Outcome == v1alpha1.PolicyMissed {
			outcome = "closest"
		}
		rows = append(rows, []string{object.Key(v.Policy).String(), v.Field, outcome, v.Detail})
	}
	p.table(rows, "POLICY", "FIELD", "OUTCOME", "REASON")
	if r.HiddenPolicies > 0 {
		p.paragraph(fmt.Sprintf("Policies that you may not read: %d.", r.HiddenPolicies))
	}
}

// reasonLine is one line of the table of clusters.
type reasonLine struct {
	clusters              []string
	count                 int32
	field, chosen, reason string
	waits                 bool
}

func (l *reasonLine) names(all bool) string {
	if len(l.clusters) == 0 {
		return fmt.Sprintf("%d that you may not list", l.count)
	}
	return listClusters(l.clusters, all)
}

func listClusters(names []string, all bool) string {
	if all {
		return strings.Join(names, ", ")
	}
	return phrase.List(names)
}

// lines gives up detail until the reasons fit: first their exact numbers, and then all but their fields.
func (r whyReport) lines() (lines []reasonLine) {
	for i := range r.Clusters {
		c := &r.Clusters[i]
		lines = append(lines, reasonLine{clusters: c.Clusters, count: c.Count, field: c.Field, chosen: yesOrNo(c.Chosen), reason: sentenceOf(c), waits: c.Waiting != ""})
	}
	if !r.all && len(lines) > mostReasonLines {
		lines = mergeLines(lines, func(l reasonLine) string { return digits.ReplaceAllString(l.reason, "0") }, withRanges)
	}
	if !r.all && len(lines) > mostReasonLines {
		lines = mergeLines(lines, func(l reasonLine) string { return strconv.FormatBool(l.waits) }, func(reasons []string) string {
			return fmt.Sprintf("%d reasons, which --all lists; one is: %s", len(reasons), reasons[0])
		})
	}
	return lines
}

func sentenceOf(c *v1alpha1.ClusterReason) string {
	parts := []string{c.Detail}
	if c.Replicas != nil && !slices.Contains(digits.FindAllString(c.Detail, -1), strconv.Itoa(int(*c.Replicas))) {
		parts = append(parts, fmt.Sprintf("replicas: %d", *c.Replicas))
	}
	if len(c.Overrides) > 0 {
		parts = append(parts, "overrides: "+strings.Join(c.Overrides, ", "))
	}
	if c.Waiting != "" {
		parts = append(parts, "now: "+c.Waiting)
	}
	return strings.TrimPrefix(strings.Join(parts, "; "), "; ")
}

// mergeLines makes one line of those that have a field, an answer and a key in common.
func mergeLines(lines []reasonLine, key func(reasonLine) string, sum func(reasons []string) string) (merged []reasonLine) {
	index, reasons := map[[4]any]int{}, map[int][]string{}
	for _, l := range lines {
		alike := [4]any{l.field, l.chosen, len(l.clusters) > 0, key(l)}
		at, found := index[alike]
		if !found {
			at, index[alike] = len(merged), len(merged)
			merged = append(merged, reasonLine{field: l.field, chosen: l.chosen, reason: l.reason, waits: l.waits})
		}
		merged[at].clusters, merged[at].count = append(merged[at].clusters, l.clusters...), merged[at].count+l.count
		reasons[at] = append(reasons[at], l.reason)
	}
	for at := range merged {
		if slices.Sort(merged[at].clusters); len(reasons[at]) > 1 {
			merged[at].reason = sum(reasons[at])
		}
	}
	return merged
}

var digits = regexp.MustCompile(`\d+`)

// withRanges sums up sentences that differ only in their numbers.
func withRanges(sentences []string) string {
	var columns [][]string
	for _, sentence := range sentences {
		for i, number := range digits.FindAllString(sentence, -1) {
			if i == len(columns) {
				columns = append(columns, nil)
			}
			columns[i] = append(columns[i], number)
		}
	}
	byValue := func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }
	return digits.ReplaceAllStringFunc(sentences[0], func(string) string {
		least, most := slices.MinFunc(columns[0], byValue), slices.MaxFunc(columns[0], byValue)
		if columns = columns[1:]; least == most {
			return least
		}
		return least + ".." + most
	})
}
