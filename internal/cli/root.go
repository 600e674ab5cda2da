// Package cli is the atoll command line, one file per command.
package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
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

	cmd, err := newRoot().ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if text := err.Error(); text != "" {
		fmt.Fprintln(os.Stderr, "atoll:", phrase.Line(text))
	}
	return exitCode(cmd, err)
}

// An exitCoder is an error that ends the process with a code of its own.
type exitCoder interface {
	error
	ExitCode() int
}

func exitCode(cmd *cobra.Command, err error) int {
	if coded, ok := err.(exitCoder); ok { //nolint:errorlint // A wrapped one is some child process's.
		return coded.ExitCode()
	}
	// For plan, as for kubectl diff, 1 means that there are differences, so a bad flag must not give it.
	if cmd.Name() == "plan" {
		return 2
	}
	return 1
}

func newRoot() *cobra.Command {
	// Cobra adopts the global flags, where Kubernetes' packages have registered their own.
	pflag.CommandLine = pflag.NewFlagSet("atoll", pflag.ContinueOnError)
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:           "atoll",
		Short:         "Run many Kubernetes clusters as one",
		Example:       "  atoll demo\n  atoll serve --data-dir ./hub\n  source <(atoll completion bash)",
		SilenceUsage:  true,
		SilenceErrors: true,
		Args:          onlySubcommands,
		RunE:          showHelp,

		PersistentPreRunE: refuseNegativeDurations,
	}
	root.SetFlagErrorFunc(explainFlagError)
	addGroup(root, "Starting", newDemo(), newServe(), newAgent(), newKubeconfig())
	addGroup(root, "Members", newJoin(), newToken(), newUnjoin(), newCordon(), newUncordon(), newDrain())
	addGroup(root, "Looking", newStatus(), newWhy(), newPlan(), newDashboard())
	addGroup(root, "Changing", newRollout(), newApprove(), newAdopt(), newRelease(), newImport())
	addGroup(root, "Operating", newDoctor(), newBackup(), newRestore(), newResume(), newRotate())
	root.AddCommand(newSandbox(), newVersion())
	completePlainly(root)
	addBuiltins(root)
	return root
}

// addBuiltins adds cobra's own commands, with examples as every other has.
func addBuiltins(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for path, example := range map[string]string{
		"help":                  "atoll help rollout status",
		"completion":            "source <(atoll completion bash)",
		"completion bash":       "source <(atoll completion bash)",
		"completion zsh":        "source <(atoll completion zsh)",
		"completion fish":       "atoll completion fish | source",
		"completion powershell": "atoll completion powershell | Out-String | Invoke-Expression",
	} {
		cmd, _, _ := root.Find(strings.Fields(path)) // Cobra has just added it.
		cmd.Example = "  " + example
	}
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
}
