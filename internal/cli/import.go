package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"atoll.dev/atoll/api/kubefed/core"
	"atoll.dev/atoll/internal/kubefed/importer"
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
		Args:    noArguments,
	}
	var options importer.Options
	hubFlags := addHubFlags(cmd)
	cmd.Flag("namespace").Hidden = true
	host := addClusterFlags(cmd, "KubeFed host", "from", "from-context", "the kubeconfig of the cluster that runs KubeFed")
	cmd.Flags().StringVar(&options.HostNamespace, "from-namespace", core.DefaultNamespace, "the namespace that KubeFed runs in")
	cmd.Flags().DurationVar(&options.Timeout, "timeout", 2*time.Minute, "how long to wait for the hub to reach the members, and then to take over")
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	dryRun := cmd.Flags().Bool("dry-run", false, "only show what would be done")

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		ctx, out := cmd.Context(), cmd.OutOrStdout()
		options.Say = func(format string, args ...any) { say(out, format, args...) }
		if options.Host, err = host.config(); err != nil {
			return err
		}
		hub, err := hubFlags.connect(ctx)
		if err != nil {
			return err
		}
		options.Host.Timeout, options.Hub = time.Minute, hub.config
		im, err := importer.New(options)
		if err != nil {
			return err
		}
		done := waitingFor(cmd, "the objects of KubeFed and of the hub to be read")
		plan, err := im.Plan(ctx)
		if done(); err != nil {
			return err
		}
		switch err := printReport(out, importReport{plan, options.Host.Host, options.Hub.Host}, asText); {
		case len(plan.Obstacles) > 0:
			return errors.New("nothing was imported; see to the obstacles above, and run this again")
		case err != nil || *dryRun:
			return err
		case !*yes && !confirm(cmd, "Go ahead?"):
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

type importReport struct {
	*importer.Plan
	host, hub string
}

func (r importReport) write(p *page) {
	p.linef("From KubeFed at %s to the hub at %s:", r.host, r.hub)
	var rows [][]string
	for _, tally := range r.Tallies() {
		rows = append(rows, []string{tally.Kind, fmt.Sprint(tally.New), fmt.Sprint(tally.Rest)})
	}
	p.table(rows, "KIND", "TO COPY", "NOT NEEDED")
	p.paragraph("On the host, every type config is disabled, and every federated object loses KubeFed's finalizer and is marked to be orphaned.",
		"On the members, KubeFed's objects become the hub's in place, and lose KubeFed's label.")
	for _, note := range r.Notes {
		p.line("Note: " + note)
	}
	for _, obstacle := range r.Obstacles {
		p.line("Obstacle: " + obstacle)
	}
}
