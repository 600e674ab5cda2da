package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"atoll.dev/atoll/internal/join"
)

func newUnjoin() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "unjoin NAME",
		Short: "Remove a member from the fleet, leaving its workloads",
		Long: `Remove a member from the fleet, and the hub's ServiceAccount from the member.

What the hub delivered keeps running there, unless you ask for --purge.
A member that cannot be reached is removed all the same. An agent is refused
from then on; with --member-kubeconfig one that atoll join installed is removed too.`,
		Example: "  atoll unjoin paris\n  atoll unjoin paris --purge --member-kubeconfig paris.yaml",
		Args:    oneMember,
	}
	var req join.Removal
	hubFlags := addHubFlags(cmd)
	cmd.ValidArgsFunction = hubFlags.completeMember
	memberFlags := addMemberFlags(cmd, "a kubeconfig with which to tidy the member (default: use the hub's own token)")
	cmd.Flags().BoolVar(&req.Purge, "purge", false, "delete what the hub delivered to the member, apart from volumes")
	timeout := cmd.Flags().Duration("timeout", 5*time.Minute, "how long to wait for the hub to let go of the member")

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		req.Name = args[0]
		if memberFlags.given() {
			if req.Member, err = memberFlags.config(); err != nil {
				return err
			}
		}
		hub, err := hubFlags.activeMembership(cmd.Context())
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), *timeout)
		defer cancel()
		done := waitingFor(cmd, "the hub to let go of %s", req.Name)
		notes, err := hub.Unjoin(ctx, req)
		if done(); err != nil {
			return err
		}
		if req.Purge {
			say(cmd.OutOrStdout(), "%s has left the fleet, and the hub's copies on it are deleted.", req.Name)
		} else {
			say(cmd.OutOrStdout(), "%s has left the fleet. Its workloads stay as they are.", req.Name)
		}
		for _, note := range notes {
			say(cmd.OutOrStdout(), "%s", note)
		}
		return nil
	}
	return cmd
}
