package cli

import "github.com/spf13/cobra"

func newApprove() *cobra.Command {
	return &cobra.Command{Use: "approve"}
}
