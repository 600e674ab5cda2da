package cli

import "github.com/spf13/cobra"

func newRollout() *cobra.Command {
	return &cobra.Command{Use: "rollout"}
}
