package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"atoll.dev/atoll/internal/cli/handover"
	"atoll.dev/atoll/internal/hubclient"
)

// handoverFlags are those that adopt and release share.
type handoverFlags struct {
	handover.Request
	hub *hubFlags
	all bool
}

func addHandoverFlags(cmd *cobra.Command) *handoverFlags {
	f, flags := &handoverFlags{hub: addHubFlags(cmd)}, cmd.Flags()
	flags.StringVarP(&f.Selector, "selector", "l", "", "take the objects that have these labels")
	flags.BoolVar(&f.all, "all", false, "take everything in the namespace, and the Namespace itself")
	flags.BoolVarP(&f.AllNamespaces, "all-namespaces", "A", false, "with --all or -l, look in every namespace and at cluster-wide objects")
	flags.BoolVar(&f.DryRun, "dry-run", false, "show what would be done, and change nothing")
	flags.DurationVar(&f.Timeout, "timeout", 2*time.Minute, "how long to wait for the members")
	flags.BoolVar(&f.Strays, "strays", false, "take the member objects that a restored hub has no record of, in place of the hub's objects")
	flags.StringVar(&f.Cluster, "cluster", "", "with --strays, take only those on this `member`")
	_ = cmd.RegisterFlagCompletionFunc("cluster", f.hub.completeAny(memberResource))
	cmd.ValidArgsFunction = f.hub.completeObject
	cmd.Args = func(_ *cobra.Command, args []string) error { return f.parse(args) }
	return f
}

func (f *handoverFlags) parse(args []string) error {
	searching := f.all || f.Selector != ""
	switch selector, err := labels.Parse(f.Selector); {
	case err != nil:
		return fmt.Errorf("-l is not a label selector: %w", err)
	case f.Selector != "" && selector.Empty():
		return errors.New("-l names no label; give --all to take everything")
	case searching == (len(args) > 0), f.all && f.Selector != "":
		return errors.New("choose the objects in one way: by KIND/NAME, with -l or with --all")
	case f.AllNamespaces && !searching:
		return errors.New("-A needs --all or -l; give the namespace of a KIND/NAME with -n")
	case f.Strays && f.Selector != "":
		return errors.New("--strays cannot go by labels; choose them by KIND/NAME or with --all")
	case f.Cluster != "" && !f.Strays:
		return errors.New("--cluster needs --strays; the hub's own objects are handed over on all their clusters")
	case f.Timeout <= 0:
		return errors.New("--timeout must be above zero")
	}
	f.Named = make([]hubclient.Subject, len(args))
	for i, arg := range args {
		subject, err := hubclient.ParseSubject(arg)
		if err != nil {
			return err
		}
		f.Named[i] = subject
	}
	return nil
}

type handoverFunc func(context.Context, *hubclient.Client, handover.Request) ([]handover.Outcome, error)

// run prints what became of each copy, and fails if any is not done.
func (f *handoverFlags) run(cmd *cobra.Command, handOver handoverFunc, done, wayOut string) error {
	hub, err := f.hub.connect(cmd.Context())
	if err != nil {
		return err
	}
	f.Namespace = hub.namespace
	ended := waitingFor(cmd, "the members")
	outcomes, err := handOver(cmd.Context(), hub.Client, f.Request)
	if ended(); err != nil {
		return err
	}
	report := handoverReport(outcomes)
	return cmp.Or(printReport(cmd.OutOrStdout(), report, asText), report.err(done, wayOut))
}

type handoverReport []handover.Outcome

func (r handoverReport) write(p *page) {
	if len(r) == 0 {
		p.line("There is nothing to do: the hub places none of these objects, or all is as you ask.")
		return
	}
	p.line("OBJECT", "CLUSTER", "RESULT")
	for _, o := range slices.SortedStableFunc(slices.Values(r), func(a, b handover.Outcome) int {
		return cmp.Or(cmp.Compare(a.Object.Kind, b.Object.Kind), a.Object.Compare(b.Object))
	}) {
		p.line(o.Object.String(), o.Cluster, o.Text)
	}
}

// err names the first object that fell short.
func (r handoverReport) err(done, wayOut string) error {
	failed := slices.DeleteFunc(slices.Clone(r), func(o handover.Outcome) bool { return !o.Failed })
	failed = slices.CompactFunc(failed, func(a, b handover.Outcome) bool { return a.Object == b.Object })
	switch len(failed) {
	case 0:
		return nil
	case 1:
		return fmt.Errorf("%s is not fully %s; %s", failed[0].Object, done, wayOut)
	}
	return fmt.Errorf("%s and %d more are not fully %s; %s", failed[0].Object, len(failed)-1, done, wayOut)
}
