package bundle

import (
	"regexp"
	"strings"
	"testing"

	workv1 "open-cluster-management.io/api/work/v1"
	"pgregory.net/rapid"

	"atoll.dev/atoll/internal/object"
)

func TestFirstMatchingConfigGivesTheStrategy(t *testing.T) {
	t.Parallel()
	matches := func(pattern, text string) bool {
		return regexp.MustCompile("^" + strings.ReplaceAll(pattern, "*", ".*") + "$").MatchString(text)
	}
	pattern, text, plural := rapid.StringMatching(`[ab*]{0,5}`), rapid.StringMatching(`[ab]{0,4}`), rapid.SampledFrom([]string{"pods", "*"})
	rapid.Check(t, func(t *rapid.T) {
		ref := object.Ref{Resource: object.Resource{Plural: "pods"}, Namespace: text.Draw(t, "namespace"), Name: text.Draw(t, "name")}
		var entries []workv1.ManifestConfigOption
		var want workv1.UpdateStrategyType
		for i := range 40 {
			id := workv1.ResourceIdentifier{Resource: plural.Draw(t, "resource"), Namespace: pattern.Draw(t, "in"), Name: pattern.Draw(t, "named")}
			if rapid.IntRange(0, 30).Draw(t, "exact") == 30 {
				id = identifierOf(ref)
			}
			entry := workv1.ManifestConfigOption{ResourceIdentifier: id}
			if rapid.Bool().Draw(t, "sets") {
				entry.UpdateStrategy = &workv1.UpdateStrategy{Type: workv1.UpdateStrategyType(rune('A' + i))}
				if want == "" && id.Resource == "pods" && matches(id.Namespace, ref.Namespace) && matches(id.Name, ref.Name) {
					want = entry.UpdateStrategy.Type
				}
			}
			entries = append(entries, entry)
		}
		if got := indexConfigs(entries).of(ref, nil).strategy.Type; got != want {
			t.Fatalf("got strategy %q, want %q", got, want)
		}
	})
}
