package cli

import "github.com/spf13/cobra"

func newResume() *cobra.Command {
	return &cobra.Command{Use: "resume"}
}
