// Bench measures Atoll beside other hubs and, as the floor, beside the same writes made straight to the members.
// docs/performance.md gives the method.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"atoll.dev/atoll/bench/internal/contest"
	"atoll.dev/atoll/bench/internal/delivery"
	"atoll.dev/atoll/bench/internal/report"
	"atoll.dev/atoll/bench/internal/scale"
	"atoll.dev/atoll/bench/internal/services"
	"atoll.dev/atoll/bench/internal/view"
	"atoll.dev/atoll/bench/internal/wide"
)

func main() {
	log.SetFlags(log.Ltime)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal skips the cleaning up.
	context.AfterFunc(ctx, stop)

	root := &cobra.Command{
		Use: "bench", Short: "Measure Atoll beside other hubs",
		SilenceUsage: true, SilenceErrors: true, CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.AddCommand(
		contested("delivery", "Time Deployments on their way to every member", &delivery.Benchmark{}),
		contested("view", "Time lists of all the members' Pods", &view.Benchmark{}),
		contested("services", "Time a change of readiness on its way to every importer", &services.Benchmark{}),
		alone("wide", "Time every command of atoll, and kubectl and helm through a hub", wide.Measure),
		alone("scale", "Measure one hub at size, on simulated members", scale.Measure),
		alone("fleet", "Keep such a hub running, and print its kubeconfig", func(ctx context.Context, size scale.Size, program string) (*report.Report, error) {
			return nil, scale.Serve(ctx, os.Stdout, size, program)
		}),
	)
	if err := root.ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// contested is the command of a benchmark that other hubs can take part in.
func contested(name, short string, b contest.Benchmark) *cobra.Command {
	var options contest.Options
	var file string
	cmd := &cobra.Command{
		Use: name, Short: short, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			r, err := contest.Run(cmd.Context(), &options, b)
			if r == nil || len(r.Contenders) == 0 {
				return err
			}
			fmt.Print(r.Markdown())
			return errors.Join(err, save(r, file))
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	b.AddFlags(flags)
	options.AddFlags(flags)
	flags.StringVar(&file, "json", "", "also write every round's figures to this `file`")
	return cmd
}

// flagged is a pointer to options that come from flags.
type flagged[Options any] interface {
	*Options
	AddFlags(*pflag.FlagSet)
}

// alone is the command of a benchmark that starts Atoll itself, and no other hub.
func alone[O any, P flagged[O]](name, short string, run func(ctx context.Context, options O, program string) (*report.Report, error)) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs}
	var options O
	cmd.Flags().SortFlags = false
	P(&options).AddFlags(cmd.Flags())
	program := cmd.Flags().String("atoll", "", "the atoll `program` to start (default: build ./cmd/atoll)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		r, err := run(cmd.Context(), options, *program)
		if r != nil {
			fmt.Print(r.Markdown())
		}
		return err
	}
	return cmd
}

func save(r *report.Report, file string) error {
	if file == "" {
		return nil
	}
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(file, append(text, '\n'), 0o644)
}
