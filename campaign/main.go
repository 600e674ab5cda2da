// Campaign puts Atoll through random changes and faults, and checks its promises. docs/campaign.md gives the method.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"atoll.dev/atoll/campaign/internal/mutant"
	"atoll.dev/atoll/campaign/trial"
)

func main() {
	log.SetFlags(log.Ltime)
	klog.SetLogger(klog.Logger{}) // Clients grumble whenever their server is killed.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal skips the cleaning up.
	context.AfterFunc(ctx, stop)

	root := &cobra.Command{
		Use: "campaign", Short: "Check Atoll's promises under random changes and faults",
		SilenceUsage: true, SilenceErrors: true, CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.AddCommand(newRun(), newMutants())
	if err := root.ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "campaign:", err)
		os.Exit(1)
	}
}

func newRun() *cobra.Command {
	options := trial.Options{Steps: 150, Faults: 1000, Patience: 2 * time.Minute, Quiet: 40 * time.Second}
	cmd := &cobra.Command{
		Use: "run", Short: "Run rounds until enough faults have struck", Args: cobra.NoArgs,
		Example: "  go run ./campaign run\n  go run ./campaign run --seed 7 --faults 100 --keep /tmp/failure",
		RunE: func(cmd *cobra.Command, _ []string) error {
			report, err := run(cmd.Context(), options, mutant.Mutant{})
			if err == nil {
				fmt.Print(report)
			}
			return err
		},
	}
	addFlags(cmd, &options)
	cmd.Flags().StringVar(&options.Binary, "binary", "", "the atoll to try (default: one built from this tree)")
	cmd.Flags().StringVar(&options.Keep, "keep", "", "on a failure, save the logs and the round's whole timeline in this `folder`")
	return cmd
}

func addFlags(cmd *cobra.Command, o *trial.Options) {
	flags := cmd.Flags()
	flags.Uint64Var(&o.Seed, "seed", 0, "fixes the changes and the faults that are tried (default: a random one)")
	flags.IntVar(&o.Faults, "faults", o.Faults, "start no more rounds once so many faults have struck")
	flags.IntVar(&o.Steps, "steps", o.Steps, "changes in a round, each with a try at a fault")
	flags.DurationVar(&o.Patience, "patience", o.Patience, "how long a healed fleet may take to come to rest")
	flags.DurationVar(&o.Quiet, "quiet", o.Quiet, "how long the fleet must be silent after the last round")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if !flags.Changed("seed") {
			o.Seed = rand.Uint64N(1e9) //nolint:gosec // Any will do.
		}
		if o.Faults < 1 || o.Steps < 1 || o.Patience <= 0 || o.Quiet <= 0 {
			return errors.New("--faults, --steps, --patience and --quiet must be above zero")
		}
		return nil
	}
}

// run builds the mutant unless the options name a binary.
func run(ctx context.Context, options trial.Options, m mutant.Mutant) (*trial.Report, error) {
	if options.Binary == "" {
		dir, err := os.MkdirTemp("", "atoll-campaign-")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(dir)
		log.Print("building atoll")
		if options.Binary, err = m.Build(ctx, dir); err != nil {
			return nil, err
		}
	}
	log.Printf("starting a fleet for seed %d", options.Seed)
	options.Logf = log.Printf
	return trial.Run(ctx, options)
}
