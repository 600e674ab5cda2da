package trial

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"atoll.dev/atoll/campaign/internal/history"
)

// A Report counts what a campaign did.
type Report struct {
	Seed   uint64
	Rounds int
	Took   time.Duration
	// Changes and Faults are by kind. A fault counts only if it struck.
	Changes, Faults map[string]int
	// Writes are Atoll's to members, of which Deletions and Releases took a copy away.
	Writes, Deletions, Releases int
	StoreWrites, Approvals      int
	// SlowestRest is the longest from a round's healing to Atoll's last write.
	SlowestRest time.Duration
}

func (r *Report) add(round *history.Round, untilRest time.Duration) {
	r.StoreWrites += len(round.Stored)
	r.SlowestRest = max(r.SlowestRest, untilRest)
	for _, w := range round.Writes {
		if !w.Actor.IsAtoll() {
			continue
		}
		if r.Writes++; w.Deleted() {
			r.Deletions++
		} else if w.Released() {
			r.Releases++
		}
	}
}

// Struck counts the faults of every kind.
func (r *Report) Struck() int { return sum(r.Faults) }

// String is Markdown.
func (r *Report) String() string {
	return fmt.Sprintf("Seed %d: %d rounds in %s. Atoll made %d writes to members (%d deletions, %d releases) and %d to its store.\n"+
		"%d holds were approved. The slowest round came to rest %s after healing.\n\n%s\n%s",
		r.Seed, r.Rounds, r.Took.Round(time.Second), r.Writes, r.Deletions, r.Releases, r.StoreWrites,
		r.Approvals, r.SlowestRest.Round(time.Second), table("Fault", "Struck", r.Faults), table("Change", "Made", r.Changes))
}

func table(what, count string, counts map[string]int) string {
	var text strings.Builder
	fmt.Fprintf(&text, "| %s | %s |\n|---|---|\n", what, count)
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(&text, "| %s | %d |\n", kind, counts[kind])
	}
	fmt.Fprintf(&text, "| all | %d |\n", sum(counts))
	return text.String()
}

func sum(counts map[string]int) (n int) {
	for _, count := range counts {
		n += count
	}
	return n
}
