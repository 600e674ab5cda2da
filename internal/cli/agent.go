package cli

import (
	"cmp"
	"errors"
	"log/slog"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/internal/agent"
)

// agentGCPercent trades a little time for memory, which is the scarcer where agents run.
const agentGCPercent = 50

func newAgent() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "agent --token TOKEN --data-dir DIR",
		Short: "Serve a member that the hub cannot reach",
		Long: `Serve one member by dialling out to the hub, until interrupted.

The token is needed only until the hub has accepted it. While the hub is away
the agent keeps the member as the hub last wanted it, and deletes nothing.`,
		Example: `  atoll agent --token "$TOKEN" --data-dir ./agent --member-kubeconfig paris.yaml`,
		Args:    noArguments,
	}
	var options agent.Options
	addLogFlags(cmd)
	memberFlags := addMemberFlags(cmd, "the member's kubeconfig, with the rights that the hub is to have (default: the Pod's ServiceAccount)")
	cmd.Flags().StringVar(&options.Token, "token", "", "what atoll token printed (default $ATOLL_TOKEN)")
	cmd.Flags().StringVar(&options.DataDir, "data-dir", "", "the `folder` for the agent's key and state; created if missing")
	cmd.Flags().StringVar(&options.Hub, "hub", "", "the hub's `URL` if it has moved, or several separated by commas; remembered once it works")
	cmd.Flags().StringVar(&options.Secret, "secret", "", "take the token from this Secret in "+atoll.MemberNamespace+", and keep the key there")

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if options.DataDir == "" {
			return errors.New("the agent needs a folder for its key and state; name one with --data-dir")
		}
		if options.Member, err = memberFlags.configOrOwn(); err != nil {
			return err
		}
		options.Token = cmp.Or(options.Token, os.Getenv("ATOLL_TOKEN"))
		options.Log = slog.Default()
		if os.Getenv("GOGC") == "" {
			debug.SetGCPercent(agentGCPercent)
		}
		return agent.Run(cmd.Context(), options)
	}
	return cmd
}
