package mutant

import "atoll.dev/atoll/campaign/internal/check"

// All has at least one mutant for each check.
var All = []Mutant{
	{
		Name: "acts-before-storing", Check: check.Decision, File: "internal/engine/pass.go",
		Old: "if mustStore(p.stored, p.record, next, intent) {",
		New: "if p.stored == nil {",
	},
	{
		Name: "deletes-orphans", Check: check.Decision, File: "internal/deliver/remove.go",
		Old: "case a.Action == Release || a.live.UID != a.uid",
		New: "case a.live.UID != a.uid",
	},
	{
		Name: "adopts-unasked", Check: check.Stranger, File: "internal/deliver/adopt.go",
		Old: "case a.Adopt:",
		New: "case true:",
	},
	{
		Name: "deletes-by-name", Check: check.Stranger, File: "internal/mirror/client.go",
		Old: "&metav1.Preconditions{UID: &seen.UID, ResourceVersion: &seen.ResourceVersion}",
		New: "nil",
	},
	{
		Name: "leaves-before-healthy", Check: check.Move, File: "internal/engine/moves.go",
		Old: "if g.healthy || g.applied && seen.Present && !seen.Seen.Serving {",
		New: "if g.applied {",
	},
	{
		Name: "shrinks-at-once", Check: check.Move, File: "internal/engine/moves.go",
		Old: "moving := shifted || kept && !arrived",
		New: "moving := false && (shifted || kept && !arrived)",
	},
	{
		Name: "patches-unguarded", Check: check.Order, File: "internal/merge/patch.go",
		Old: "return append(guards, changes...)",
		New: "return append(guards[:1], changes...)",
	},
	{
		Name: "ignores-drift", Check: check.Convergence, File: "internal/deliver/apply.go",
		Old: "return a.repair(ctx, live, want)",
		New: "return nil",
	},
	{
		Name: "ignores-the-pause", Check: check.Silence, File: "internal/hub/recovery.go",
		Old: "term.engine.SetPaused(true)",
		New: "term.engine.SetPaused(false)",
	},
	{
		Name: "stores-for-ever", Check: check.Silence, File: "internal/engine/pass.go",
		Old: "return p.source.Report(ctx, p.outcome)",
		New: "_, _ = p.source.Report(ctx, p.outcome); return 2 * time.Second, p.store(ctx, p.record)",
	},
}
