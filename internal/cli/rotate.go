package cli

import "github.com/spf13/cobra"

func newRotate() *cobra.Command {
	return &cobra.Command{Use: "rotate"}
}
