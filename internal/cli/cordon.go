package cli

import (
	"context"

	"github.com/spf13/cobra"

	"atoll.dev/atoll/internal/join"
)

func newCordon() *cobra.Command {
	return cordonCommand("cordon", "Keep new copies off a member; those on it stay", (*join.Hub).Cordon)
}

func newUncordon() *cobra.Command {
	return cordonCommand("uncordon", "Let a cordoned or drained member take new copies again", (*join.Hub).Uncordon)
}

func cordonCommand(verb, short string, change func(*join.Hub, context.Context, string) (bool, error)) *cobra.Command {
	cmd := &cobra.Command{Use: verb + " NAME", Short: short, Example: "  atoll " + verb + " paris", Args: oneMember}
	hubFlags := addHubFlags(cmd)
	cmd.ValidArgsFunction = hubFlags.completeMember
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		hub, err := hubFlags.membership(cmd.Context())
		if err != nil {
			return err
		}
		changed, err := change(hub, cmd.Context(), args[0])
		if err != nil {
			return err
		}
		if changed {
			say(cmd.OutOrStdout(), "%s is %sed.", args[0], verb)
		} else {
			say(cmd.OutOrStdout(), "%s is already %sed.", args[0], verb)
		}
		return nil
	}
	return cmd
}
