package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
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
		Args: cobra.NoArgs,
	}
	hub := addHubFlags(cmd)
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	timeout := cmd.Flags().Duration("timeout", 30*time.Second, "how long to wait for the hub to look at its members, before showing what it has")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		client, err := hub.client(cmd.Context())
		if err != nil {
			return err
		}
		done := waitingFor(cmd, "the hub to look at its members")
		report, err := readRecovery(cmd.Context(), client, *timeout)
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
		if err := printReport(cmd.OutOrStdout(), report, ""); err != nil {
			return err
		}
		if !*yes {
			if err := askToResume(cmd); err != nil {
				return err
			}
		}
		if err := client.Resume(cmd.Context()); err != nil {
			return fmt.Errorf("cannot resume the hub: %w", err)
		}
		say(cmd.OutOrStdout(), "The hub is resumed; atoll status shows how it gets on.")
		return nil
	}
	return cmd
}

func askToResume(cmd *cobra.Command) error {
	in, isFile := cmd.InOrStdin().(*os.File)
	if !isFile || !term.IsTerminal(int(in.Fd())) { //nolint:gosec // A descriptor is small.
		return errors.New("the hub stays paused, since there is no terminal to ask on; give --yes to resume it")
	}
	_, _ = fmt.Fprint(cmd.ErrOrStderr(), "\nResume the hub? [y/N] ")
	if answer := strings.ToLower(readLine(cmd.Context(), in)); answer != "y" && answer != "yes" {
		return errors.New("the hub stays paused")
	}
	return nil
}

// readLine returns nothing if it is interrupted.
func readLine(ctx context.Context, in *os.File) string {
	lines := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(in).ReadString('\n')
		lines <- strings.TrimSpace(line)
	}()
	select {
	case line := <-lines:
		return line
	case <-ctx.Done():
		return ""
	}
}
