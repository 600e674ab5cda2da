package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"atoll.dev/atoll/campaign/internal/mutant"
	"atoll.dev/atoll/campaign/trial"
)

func newMutants() *cobra.Command {
	options := trial.Options{Steps: 100, Faults: 400, Patience: time.Minute, Quiet: 5 * time.Second}
	cmd := &cobra.Command{
		Use: "mutants [NAME...]", Short: "Show that each check catches a build that is broken on purpose",
		Example: "  go run ./campaign mutants\n  go run ./campaign mutants deletes-by-name --seed 7",
		Args:    cobra.OnlyValidArgs,
		RunE: func(cmd *cobra.Command, names []string) error {
			chosen := slices.DeleteFunc(slices.Clone(mutant.All), func(m mutant.Mutant) bool {
				return len(names) > 0 && !slices.Contains(names, m.Name)
			})
			return hunt(cmd.Context(), options, chosen)
		},
	}
	for _, m := range mutant.All {
		cmd.ValidArgs = append(cmd.ValidArgs, m.Name)
	}
	addFlags(cmd, &options)
	return cmd
}

// hunt fails unless each mutant is caught, and by its own check.
func hunt(ctx context.Context, options trial.Options, mutants []mutant.Mutant) error {
	table := fmt.Sprintf("Seed %d\n\n| Mutant | Check | Violations | Faults until then |\n|---|---|---|---|\n", options.Seed)
	var escaped []string
	for _, m := range mutants {
		log.Printf("mutant %s", m.Name)
		report, err := run(ctx, options, m)
		caught := 0
		if failure, judged := errors.AsType[*trial.Failure](err); judged {
			caught = failure.Count(m.Check)
			log.Print(failure.First())
		} else if err != nil {
			return fmt.Errorf("mutant %s: %w", m.Name, err)
		}
		if caught == 0 {
			escaped = append(escaped, m.Name)
		}
		table += fmt.Sprintf("| `%s` | %s | %d | %d |\n", m.Name, m.Check, caught, report.Struck())
	}
	if fmt.Print(table); len(escaped) > 0 {
		return fmt.Errorf("%s escaped the check that is meant for it; try more --faults", strings.Join(escaped, " and "))
	}
	return nil
}
