package cli

import (
	"cmp"
	"io"
	"slices"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/phrase"
)

// A drainReport lists what is left on a member that is being drained.
type drainReport struct{ moving, staying []remainder }

type remainder struct {
	object.Key
	why string
}

func reportDrain(member string, summaries []v1alpha1.PlacementSummary) (report drainReport) {
	type copyOf struct {
		*v1alpha1.Summary
		group *v1alpha1.CopyGroup
	}
	var undecided []copyOf
	stayers := map[v1alpha1.ObjectRef]bool{}
	for i := range summaries {
		s := &summaries[i].Summary
		at := slices.IndexFunc(s.Copies, func(g v1alpha1.CopyGroup) bool { return slices.Contains(g.Clusters, member) })
		if at < 0 || s.Everywhere {
			continue
		}
		switch c := &s.Copies[at]; {
		case c.Stays && !c.Leaving, c.Reason == v1alpha1.ReasonKeptForGood:
			stayers[s.Source] = true
			report.staying = append(report.staying, remainderOf(member, s, c))
		default:
			undecided = append(undecided, copyOf{s, c})
		}
	}
	for _, c := range undecided {
		left := remainderOf(member, c.Summary, c.group)
		switch needer := slices.IndexFunc(c.NeededBy, func(user v1alpha1.ObjectRef) bool { return stayers[user] }); {
		case needer >= 0:
			report.staying = append(report.staying, remainder{left.Key, object.Key(c.NeededBy[needer]).String() + " needs it"})
		case c.group.Reason == v1alpha1.ReasonKeptForWorkload && len(stayers) > 0:
			report.staying = append(report.staying, left)
		default:
			report.moving = append(report.moving, left)
		}
	}
	return report
}

func remainderOf(member string, s *v1alpha1.Summary, c *v1alpha1.CopyGroup) remainder {
	why := cmp.Or(c.Message, underWay(c), s.Problem, "the hub has not begun to move it")
	// The engine says why a copy stays in a sentence that has the member as its subject.
	if c.Stays && c.Applied && c.Message != "" {
		why = member + " " + why
	}
	return remainder{object.Key(s.Source), why}
}

// underWay words the progress of a copy that has met no trouble, for which a summary has only a reason.
func underWay(c *v1alpha1.CopyGroup) string {
	switch {
	case c.Reason != v1alpha1.ReasonUnderWay:
		return ""
	case c.Leaving:
		return "removal " + atoll.UnderWay
	}
	return "delivery " + atoll.UnderWay
}

func (r drainReport) movingNames() string {
	names := make([]string, len(r.moving))
	for i, left := range r.moving {
		names[i] = left.String()
	}
	return phrase.List(names)
}

func printRemainders(out io.Writer, heading string, all []remainder) {
	if len(all) > 0 {
		say(out, "%s", heading)
	}
	for _, left := range all {
		say(out, "  %s: %s", left.Key, left.why)
	}
}
