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

	"atoll.dev/atoll/bench/internal/contest"
	"atoll.dev/atoll/bench/internal/delivery"
	"atoll.dev/atoll/bench/internal/report"
	"atoll.dev/atoll/bench/internal/scale"
	"atoll.dev/atoll/bench/internal/services"
	"atoll.dev/atoll/bench/internal/view"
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
		command("delivery", "Time Deployments on their way to every member", &delivery.Benchmark{}),
		command("view", "Time lists of all the members' Pods", &view.Benchmark{}),
		command("services", "Time a change of readiness on its way to every importer", &services.Benchmark{}),
		sized("scale", "Measure one hub at size, on simulated members", measure),
		sized("fleet", "Keep such a hub running, and print its kubeconfig", func(ctx context.Context, size scale.Size, program string) error {
			return scale.Serve(ctx, os.Stdout, size, program)
		}),
	)
	if err := root.ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func command(name, short string, b contest.Benchmark) *cobra.Command {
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

func sized(name, short string, run func(ctx context.Context, size scale.Size, program string) error) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs}
	var size scale.Size
	cmd.Flags().SortFlags = false
	size.AddFlags(cmd.Flags())
	program := cmd.Flags().String("atoll", "", "the atoll `program` to start (default: build ./cmd/atoll)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return run(cmd.Context(), size, *program) }
	return cmd
}

func measure(ctx context.Context, size scale.Size, program string) error {
	r, err := scale.Measure(ctx, size, program)
	if r != nil {
		fmt.Print(r.Markdown())
	}
	return err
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
