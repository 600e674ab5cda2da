package cli

import "github.com/spf13/cobra"

func newVersion() *cobra.Command {
	return &cobra.Command{Use: "version"}
}
