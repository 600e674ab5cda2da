package cli

import "github.com/spf13/cobra"

func newWhy() *cobra.Command {
	return &cobra.Command{Use: "why"}
}
