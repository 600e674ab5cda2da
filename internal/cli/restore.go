package cli

import "github.com/spf13/cobra"

func newRestore() *cobra.Command {
	return &cobra.Command{Use: "restore"}
}
