package cli

import (
	"context"

	"github.com/spf13/cobra"

	"atoll.dev/atoll/internal/hub"
	"atoll.dev/atoll/internal/sandbox"
)

// newSandbox returns the commands that the demo and the tests run as child processes.
func newSandbox() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "sandbox",
		Short:   "Run a throwaway server until standard input ends",
		Hidden:  true,
		Example: "  atoll sandbox member --data-dir /tmp/member",
	}
	cmd.AddCommand(newSandboxHub(), newSandboxMember())
	return cmd
}

func newSandboxHub() *cobra.Command {
	options := hub.Options{Listen: "127.0.0.1:0"}
	cmd := &cobra.Command{
		Use:     "hub --data-dir DIR",
		Short:   "Run a hub on a free port",
		Example: "  atoll sandbox hub --data-dir /tmp/hub",
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options.Out = cmd.OutOrStdout()
			return sandbox.ServeAsChild(cmd.Context(), func(ctx context.Context) error { return hub.Run(ctx, options) })
		},
	}
	addSandboxDataDir(cmd, &options.DataDir)
	return cmd
}

func newSandboxMember() *cobra.Command {
	var member sandbox.Member
	cmd := &cobra.Command{
		Use:     "member --data-dir DIR",
		Short:   "Run a cluster with simulated nodes",
		Example: "  atoll sandbox member --data-dir /tmp/paris --name paris",
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return sandbox.ServeAsChild(cmd.Context(), member.Run)
		},
	}
	addSandboxDataDir(cmd, &member.DataDir)
	cmd.Flags().StringVar(&member.Name, "name", "sandbox", "the kubeconfig's context, and the prefix of the nodes")
	cmd.Flags().BoolVar(&member.Bare, "bare", false, "run the API server alone")
	return cmd
}

func addSandboxDataDir(cmd *cobra.Command, dir *string) {
	cmd.Flags().StringVar(dir, "data-dir", "", "a new folder, which gets admin.kubeconfig once the server is ready")
	cobra.CheckErr(cmd.MarkFlagRequired("data-dir"))
}
