package insight

import (
	"context"
	"runtime"
	"slices"

	"k8s.io/client-go/util/workqueue"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/render"
)

// mostDiffs bounds the work on one answer. Each object has an equal part of them, and at least one.
const mostDiffs = 5000

// Why a diff is missing.
const (
	withheldOverride = "an override that you may not read shapes the copy"
	withheldMany     = "there are too many different copies to show each"
	withheldUnknown  = "the copy is behind, and the hub does not keep what it holds"
)

// describeMembers counts what the caller may not see, and groups the rest.
func (p *planner) describeMembers(ctx context.Context, effects []*engine.Effect) error {
	var shown []*grouping
	for _, e := range effects {
		// What is hidden is counted even if only its inputs change, or the count would confirm a guess at its content.
		tailoringIsKnown := p.reads(ctx, e.Overrides...)
		switch {
		case !p.reads(ctx, e.Source) || !p.reads(ctx, e.Sharers...) || !tailoringIsKnown && e.Object.GroupKind() == kind.Secret:
			p.status.Hidden++
		case len(e.Copies) > 0 || e.Problem != "":
			shown = append(shown, &grouping{Effect: e, templateOnly: !tailoringIsKnown})
		}
	}

	p.status.Members = make([]v1alpha1.ObjectChange, len(shown))
	workqueue.ParallelizeUntil(ctx, runtime.GOMAXPROCS(0), len(shown), func(i int) {
		g := shown[i]
		g.differ = newDiffer(max(mostDiffs/len(shown), 1))
		p.status.Members[i] = v1alpha1.ObjectChange{Object: refTo(g.Object), Source: refTo(g.Source.Key()), Problem: g.Problem, Changes: g.changes()}
	})
	for _, g := range shown {
		for i := range g.Copies {
			if g.Copies[i].Guarded {
				p.status.Guarded++
			}
		}
	}
	return ctx.Err()
}

// grouping puts together the clusters on which the same happens to one object.
type grouping struct {
	*engine.Effect
	*differ
	// templateOnly says that the caller may not see how copies are tailored.
	templateOnly bool
}

// likeness is all that clusters must share to be in one group.
type likeness struct {
	action                  v1alpha1.Action
	replicas                v1alpha1.ReplicaChange
	diff, withheld, waiting string
}

func (g *grouping) changes() (changes []v1alpha1.ClusterChange) {
	moves := g.has(v1alpha1.ActionCreate) && (g.has(v1alpha1.ActionRemove) || g.has(v1alpha1.ActionRelease))
	groups := map[likeness]int{}
	groupOf := func(c *engine.CopyEffect) int {
		l := g.likeness(c, moves)
		at, found := groups[l]
		if !found {
			at, groups[l] = len(changes), len(changes)
			changes = append(changes, v1alpha1.ClusterChange{Action: l.action, Diff: l.diff, Withheld: l.withheld, Waiting: l.waiting})
			if l.replicas.From != l.replicas.To {
				changes[at].Replicas = &l.replicas
			}
		}
		return at
	}
	// Most clusters share their very manifests, and are grouped without a look at any diff.
	known := map[engine.CopyEffect]int{}
	for _, c := range g.Copies {
		cluster := c.Cluster
		c.Cluster = ""
		at, found := known[c]
		if !found {
			at = groupOf(&c)
			known[c] = at
		}
		changes[at].Clusters = append(changes[at].Clusters, cluster)
	}
	slices.SortStableFunc(changes, func(a, b v1alpha1.ClusterChange) int {
		return slices.Index(actions, a.Action) - slices.Index(actions, b.Action)
	})
	return changes
}

// actions are in the order in which they happen.
var actions = []v1alpha1.Action{
	v1alpha1.ActionCreate, v1alpha1.ActionMoveIn, v1alpha1.ActionChange, v1alpha1.ActionRescale, v1alpha1.ActionKeep,
	v1alpha1.ActionMoveOut, v1alpha1.ActionRemove, v1alpha1.ActionRelease, v1alpha1.ActionStuck,
}

func (g *grouping) has(action v1alpha1.Action) bool {
	return slices.ContainsFunc(g.Copies, func(c engine.CopyEffect) bool { return c.Action == action })
}

func (g *grouping) likeness(c *engine.CopyEffect, moves bool) likeness {
	l := likeness{action: c.Action, waiting: c.Waiting}
	before, after := c.Before, c.After
	if c.Action == v1alpha1.ActionCreate {
		before = nil
	}
	switch {
	case c.Action == v1alpha1.ActionRemove, c.Action == v1alpha1.ActionRescale:
		l.replicas = c.Replicas
	case c.Action != v1alpha1.ActionCreate && c.Action != v1alpha1.ActionChange:
	case c.Action == v1alpha1.ActionChange && before == nil:
		l.withheld = withheldUnknown
	case g.templateOnly:
		if before != nil {
			before = g.Before
		}
		l.diff, _ = g.diff(before, g.After)
		l.withheld = withheldOverride + ", so any diff is that of the template"
	default:
		l.replicas = c.Replicas
		l.diff, l.withheld = g.diff(before, after)
	}

	switch {
	case moves && c.Action == v1alpha1.ActionCreate:
		l.action = v1alpha1.ActionMoveIn
	case moves && c.Action == v1alpha1.ActionRemove:
		l.action = v1alpha1.ActionMoveOut
	case c.Action == v1alpha1.ActionChange && onlyRescales(l.diff, l.replicas):
		l.action, l.diff = v1alpha1.ActionRescale, ""
	}
	return l
}

// differ makes each diff once, and only so many.
type differ struct {
	left  int
	known map[[2]string]string
}

func newDiffer(most int) *differ {
	return &differ{left: most, known: map[[2]string]string{}}
}

func (d *differ) diff(before, after *render.Manifest) (hunks, withheld string) {
	var pair [2]string
	for i, m := range []*render.Manifest{before, after} {
		if m != nil {
			pair[i] = m.Digest
		}
	}
	if hunks, known := d.known[pair]; known || pair[0] == pair[1] {
		return hunks, ""
	}
	if d.left--; d.left < 0 {
		return "", withheldMany
	}
	hunks, err := diffOf(before, after)
	if err != nil {
		return "", "the manifest cannot be shown"
	}
	d.known[pair] = hunks
	return hunks, ""
}
