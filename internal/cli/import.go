package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"atoll.dev/atoll/api/kubefed/core"
	"atoll.dev/atoll/internal/kubefed/importer"
	"atoll.dev/atoll/internal/phrase"
)

func newImport() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "import",
		Short:   "Move in from another control plane",
		Example: "  atoll import kubefed --from host.kubeconfig",
		RunE: func(*cobra.Command, []string) error {
			return errors.New("KubeFed is what can be imported, as in: atoll import kubefed --from KUBECONFIG")
		},
	}
	cmd.AddCommand(newImportKubeFed())
	return cmd
}

func newImportKubeFed() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "kubefed --from KUBECONFIG",
		Short: "Take over a KubeFed control plane's clusters, types and objects",
		Long: `Copy a KubeFed host's clusters, type configs, federated objects and preferences to the hub, stop KubeFed
from propagating, and take over the members' objects in place. No Pod is restarted.

It shows what it will do and asks first. Running it again finishes what is left, and overwrites nothing on the hub.`,
		Example: "  atoll import kubefed --from host.kubeconfig --dry-run\n  atoll import kubefed --from host.kubeconfig --yes",
		Args:    cobra.NoArgs,
	}
	var options importer.Options
	hubFlags := addHubFlags(cmd)
	cmd.Flag("namespace").Hidden = true
	from := cmd.Flags().String("from", "", "the kubeconfig of the cluster that runs KubeFed")
	fromContext := cmd.Flags().String("from-context", "", "that cluster's context in that kubeconfig")
	cmd.Flags().StringVar(&options.HostNamespace, "from-namespace", core.DefaultNamespace, "the namespace that KubeFed runs in")
	cmd.Flags().DurationVar(&options.Timeout, "timeout", 2*time.Minute, "how long to wait for the hub to reach the members, and then to take over")
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	dryRun := cmd.Flags().Bool("dry-run", false, "only show what would be done")

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		ctx, out := cmd.Context(), cmd.OutOrStdout()
		options.Say = func(format string, args ...any) { say(out, format, args...) }
		if options.Host, err = kubeFedHost(*from, *fromContext); err != nil {
			return err
		}
		if options.Hub, err = hubFlags.connect(ctx); err != nil {
			return err
		}
		im, err := importer.New(options)
		if err != nil {
			return err
		}
		done := waitingFor(cmd, "the objects of KubeFed and of the hub to be read")
		plan, err := im.Plan(ctx)
		if done(); err != nil {
			return err
		}
		if err := showImport(out, options, plan); err != nil || *dryRun {
			return err
		}
		if !*yes && !confirmImport(ctx, cmd.InOrStdin(), out) {
			return errors.New("nothing was imported; answer yes, or give --yes")
		}
		done = waitingFor(cmd, "the import to end")
		err = im.Run(ctx, plan)
		if done(); err != nil {
			return err
		}
		say(out, "The hub has taken over. Apply your manifests to it from now on; KubeFed's objects can be deleted from the host.")
		say(out, "Before you remove KubeFed's ServiceAccount from a member, give the hub its own with atoll join.")
		return nil
	}
	return cmd
}

// kubeFedHost reads the named file alone, as memberFlags does.
func kubeFedHost(path, name string) (*rest.Config, error) {
	if path == "" {
		return nil, errors.New("no KubeFed host is given; name its kubeconfig with --from")
	}
	rules := &clientcmd.ClientConfigLoadingRules{ExplicitPath: path}
	file, err := rules.Load()
	if err != nil {
		return nil, fmt.Errorf("cannot load the KubeFed host's kubeconfig: %w", err)
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, name, &clientcmd.ConfigOverrides{}, rules).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("cannot use %s (%w); choose a context with --from-context", path, err)
	}
	config.Timeout = time.Minute
	return config, nil
}

// showImport fails if the plan has obstacles.
func showImport(out io.Writer, options importer.Options, plan *importer.Plan) error {
	say(out, "From KubeFed at %s to the hub at %s:", options.Host.Host, options.Hub.Host)
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	_, _ = fmt.Fprintln(table, "\nKIND\tTO COPY\tNOT NEEDED")
	for _, tally := range plan.Tallies() {
		_, _ = fmt.Fprintf(table, "%s\t%d\t%d\n", phrase.Line(tally.Kind), tally.New, tally.Rest)
	}
	_, _ = fmt.Fprintln(table, `
On the host, every type config is disabled, and every federated object loses KubeFed's finalizer and is marked to be orphaned.
On the members, KubeFed's objects become the hub's in place, and lose KubeFed's label.`)
	if err := table.Flush(); err != nil {
		return err
	}
	for _, note := range plan.Notes {
		say(out, "Note: %s", note)
	}
	for _, obstacle := range plan.Obstacles {
		say(out, "Obstacle: %s", obstacle)
	}
	if len(plan.Obstacles) > 0 {
		return errors.New("nothing was imported; see to the obstacles above, and run this again")
	}
	return nil
}

// confirmImport takes an interrupt, or the end of the input, for a no.
func confirmImport(ctx context.Context, in io.Reader, out io.Writer) bool {
	_, _ = fmt.Fprint(out, "Go ahead? [y/N] ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(in).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		return answer == "y" || answer == "yes"
	case <-ctx.Done():
		return false
	}
}
