package cli

import (
	"context"
	"os"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"atoll.dev/atoll/internal/dashboard"
)

func newDashboard() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "dashboard",
		Short: "Show the fleet in a browser",
		Long: `Serve a live page about the hub's clusters, workloads, rollouts and holds, until interrupted.

The page acts with your kubeconfig, so it shows and does only what you may. It listens on loopback,
and its link lets one browser in, once. With -n it shows one namespace at a time.`,
		Example: `  atoll dashboard
  atoll dashboard -n shop
  atoll dashboard --port 8040 --no-open   # to reach it through ssh -L 8040:127.0.0.1:8040`,
		Args: noArguments,
	}
	hub := addHubFlags(cmd)
	var options dashboard.Options
	cmd.Flags().Uint16Var(&options.Port, "port", 0, "the `port` on 127.0.0.1 (default: any that is free)")
	noOpen := cmd.Flags().Bool("no-open", false, "only print the link, as when the output is no terminal")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		connected, err := hub.connect(cmd.Context())
		if err != nil {
			return err
		}
		options.Hub, options.Namespace, options.Narrowed = connected.config, connected.namespace, connected.narrowed
		return serveDashboard(cmd, options, !*noOpen && term.IsTerminal(int(os.Stdout.Fd())))
	}
	return cmd
}

func serveDashboard(cmd *cobra.Command, options dashboard.Options, open bool) error {
	server, err := dashboard.Listen(options)
	if err != nil {
		return err
	}
	say(cmd.OutOrStdout(), "The dashboard is at %s", server.Link())
	say(cmd.OutOrStdout(), "The link lets one browser in. Press Ctrl-C to stop.")

	ctx, stop := context.WithCancel(cmd.Context())
	var opening sync.WaitGroup
	defer opening.Wait()
	defer stop()
	if open {
		opening.Go(func() {
			if err := server.Open(ctx); err != nil {
				say(cmd.ErrOrStderr(), "No browser could be started (%v), so open the link yourself.", err)
			}
		})
	}
	return server.Serve(ctx)
}
