package cli

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

func newResume() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resume",
		Short: "Let a restored hub write to its members",
		Long: `Show what a restored hub would create, change and delete on its members, ask, and then let it.

The hub brings the members back to what its backup says. To keep a later change, apply it to the hub first.`,
		Example: `  atoll resume
  atoll resume --yes`,
		Args: noArguments,
	}
	hub := addHubFlags(cmd)
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	timeout := cmd.Flags().Duration("timeout", 30*time.Second, "how long to wait for the hub to look at its members, before showing what it has")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		client, err := hub.connect(cmd.Context())
		if err != nil {
			return err
		}
		done := waitingFor(cmd, "the hub to look at its members")
		report, err := readRecovery(cmd.Context(), client.Client, *timeout)
		if done(); err != nil {
			return err
		}
		if report == nil || !report.Paused {
			say(cmd.OutOrStdout(), "The hub is not paused.")
			return nil
		}
		if report.inFull = true; report.Resumption == nil {
			return errors.New("you may not resume the hub; ask its administrator")
		}
		if err := printReport(cmd.OutOrStdout(), report, asText); err != nil {
			return err
		}
		switch {
		case *yes:
		case !term.IsTerminal(int(os.Stdin.Fd())):
			return errors.New("the hub stays paused, since there is no terminal to ask on; give --yes to resume it")
		case !confirm(cmd, "Resume the hub?"):
			return errors.New("the hub stays paused")
		}
		if err := client.Resume(cmd.Context()); err != nil {
			return fmt.Errorf("cannot resume the hub: %w", err)
		}
		say(cmd.OutOrStdout(), "The hub is resumed; atoll status shows how it gets on.")
		return nil
	}
	return cmd
}
