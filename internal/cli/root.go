// Package cli is the atoll command line, one file per command.
package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"atoll.dev/atoll/internal/phrase"
)

// Main runs the command that the process was given and returns its exit code.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)

	if err := newRoot().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "atoll:", phrase.Line(err.Error()))
		return 1
	}
	return 0
}

func newRoot() *cobra.Command {
	// Cobra adopts the global flags, where Kubernetes' packages have registered their own.
	pflag.CommandLine = pflag.NewFlagSet("atoll", pflag.ContinueOnError)
	root := &cobra.Command{
		Use:           "atoll",
		Short:         "Run many Kubernetes clusters as one",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(
		newDemo(), newSandbox(), newServe(),
		newJoin(), newUnjoin(), newCordon(), newUncordon(), newDrain(),
		newToken(), newAgent(),
		newStatus(), newKubeconfig(),
		newAdopt(), newRelease(), newImport(),
		newWhy(), newPlan(), newRollout(), newApprove(), newDashboard(),
		newBackup(), newRestore(), newResume(), newRotate(), newDoctor(), newVersion(),
	)
	return root
}
