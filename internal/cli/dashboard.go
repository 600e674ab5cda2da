package cli

import "github.com/spf13/cobra"

func newDashboard() *cobra.Command {
	return &cobra.Command{Use: "dashboard"}
}
