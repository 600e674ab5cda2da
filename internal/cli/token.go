package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"atoll.dev/atoll/internal/join"
)

func newToken() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "token NAME",
		Short: "Print a token with which one agent can join",
		Long: `Print a token with which one agent can join under a name, once and before it expires.

The Cluster is made at once, and is not Ready until the agent connects.
A new token for a name voids the last.`,
		Example: "  atoll token paris --hub https://hub.example.com:7443 --label region=eu",
		Args:    oneMember,
	}
	var req join.Invitation
	hubFlags := addHubFlags(cmd)
	cmd.ValidArgsFunction = hubFlags.completeMember
	addLabelFlag(cmd, &req.Labels)
	cmd.Flags().StringVar(&req.Hub, "hub", "", hubUsage)
	cmd.Flags().DurationVar(&req.Life, "ttl", join.TokenLife, "how long the token lasts")
	cmd.Flags().BoolVar(&req.Replace, "replace", false, "let the new agent take the place of one that has joined")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		req.Name = args[0]
		hub, err := hubFlags.membership(cmd.Context())
		if err != nil {
			return err
		}
		token, err := hub.Invite(cmd.Context(), req)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), token.Encode())
		return err
	}
	return cmd
}

const hubUsage = "the `URL` at which the agent reaches the hub, or several with commas between them (default: your kubeconfig's server)"

func addLabelFlag(cmd *cobra.Command, labels *map[string]string) {
	cmd.Flags().StringToStringVar(labels, "label", nil, "a label for the Cluster, as `key=value`; may be repeated")
	cmd.Flag("label").DefValue = ""
}
