package mutant

import (
	"go/parser"
	"go/token"
	"slices"
	"testing"

	"atoll.dev/atoll/campaign/internal/check"
)

func TestEachMutationStillApplies(t *testing.T) {
	for _, m := range All {
		source, err := m.Source("../../..")
		if err == nil {
			_, err = parser.ParseFile(token.NewFileSet(), m.File, source, parser.SkipObjectResolution)
		}
		if err != nil {
			t.Error(err)
		}
	}
}

func TestEachCheckHasAMutant(t *testing.T) {
	for _, name := range check.Names {
		if !slices.ContainsFunc(All, func(m Mutant) bool { return m.Check == name }) {
			t.Errorf("no mutant is meant for the check %s", name)
		}
	}
}
