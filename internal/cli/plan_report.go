package cli

import (
	"fmt"
	"strings"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/object"
)

type planReport struct {
	*v1alpha1.PlanStatus
	all bool
}

// planWord is how a plan speaks of an action: by a sign, before its clusters, and in the totals.
type planWord struct {
	action              v1alpha1.Action
	sign, before, total string
}

var planWords = []planWord{
	{v1alpha1.ActionCreate, "+", "create on", "to create"},
	{v1alpha1.ActionChange, "~", "change on", "to change"},
	{v1alpha1.ActionRescale, "~", "rescale on", "to rescale"},
	{v1alpha1.ActionMoveIn, "+", "move to", "to move in"},
	{v1alpha1.ActionMoveOut, "-", "move from", "to move out"},
	{v1alpha1.ActionRemove, "-", "remove from", "to remove"},
	{v1alpha1.ActionRelease, "-", "release, and leave running, on", "to release"},
	{v1alpha1.ActionKeep, "=", "keep after all on", "to keep"},
	{v1alpha1.ActionStuck, "!", "stuck on", "stuck"},
}

func wordFor(action v1alpha1.Action) planWord {
	for _, word := range planWords {
		if word.action == action {
			return word
		}
	}
	return planWord{action, "?", string(action), ""}
}

func (r planReport) write(p *page) {
	if len(r.Hub) > 0 {
		p.line("On the hub")
		for _, c := range r.Hub {
			p.line(strings.TrimSuffix(fmt.Sprintf("  %s %s %s: it %s", wordFor(c.Action).sign, strings.ToLower(string(c.Action)), object.Key(c.Object), c.Note), ": it "))
		}
		p.line()
	}
	for i := range r.Members {
		r.writeObject(p, &r.Members[i])
	}
	p.line(r.totals())
	if r.Guarded > 0 {
		p.linef("The removal guard would hold %d of the removals until atoll approve.", r.Guarded)
	}
	if r.Hidden > 0 {
		p.linef("Objects that may change too, and that you may not read: %d.", r.Hidden)
	}
	for _, note := range r.Notes {
		p.line(note)
	}
}

func (r planReport) writeObject(p *page, o *v1alpha1.ObjectChange) {
	title := object.Key(o.Object).String()
	if o.Source != o.Object {
		title += ", from " + object.Key(o.Source).String()
	}
	p.line(title)
	if o.Problem != "" {
		p.line("  ! " + o.Problem)
	}
	for i := range o.Changes {
		c, word := &o.Changes[i], wordFor(o.Changes[i].Action)
		line := fmt.Sprintf("  %s %s %s", word.sign, word.before, listClusters(c.Clusters, r.all))
		if c.Replicas != nil {
			line += fmt.Sprintf(" (replicas %d -> %d)", c.Replicas.From, c.Replicas.To)
		}
		for _, remark := range []string{c.Waiting, c.Withheld} {
			if remark != "" {
				line += "; " + remark
			}
		}
		p.line(line)
		writeDiff(p, c.Diff)
	}
	p.line()
}

func writeDiff(p *page, diff string) {
	for line := range strings.Lines(diff) {
		p.line("      " + strings.TrimSuffix(line, "\n"))
	}
}

func (r planReport) totals() string {
	copies, clusters := map[v1alpha1.Action]int{}, map[string]bool{}
	for i := range r.Members {
		for _, c := range r.Members[i].Changes {
			copies[c.Action] += len(c.Clusters)
			for _, name := range c.Clusters {
				clusters[name] = true
			}
		}
	}
	var parts []string
	for _, word := range planWords {
		if copies[word.action] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", copies[word.action], word.total))
		}
	}
	switch {
	case len(parts) > 0 && len(clusters) == 1:
		return "Copies on 1 cluster: " + strings.Join(parts, ", ") + "."
	case len(parts) > 0:
		return fmt.Sprintf("Copies on %d clusters: %s.", len(clusters), strings.Join(parts, ", "))
	case r.Hidden > 0:
		return "No copy that you may read would change."
	case r.Differs():
		return "No copy on a member would change."
	}
	return "No changes."
}
