package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/internal/schedule"
)

func newAdopt() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "adopt (KIND/NAME... | -l SELECTOR | --all)",
		Short: "Take over objects that members already run",
		Long: `Take over, once, the objects on members that have the names of these objects on the hub, with their Namespaces
and dependencies. This also undoes atoll release.

Each object is changed in place to match the hub's, and loses the marks by which another hub would delete it.
Its Pods keep running if its Pod template and replica count are already those that the hub would send.

After a restore, --strays takes objects that the backup does not know. Each goes, as it is, into a ManifestWork for its cluster.`,
		Example: `  atoll adopt deploy/cart svc/cart -n shop
  atoll adopt --all -A --dry-run
  atoll adopt --strays --all -A`,
	}
	flags := addHandoverFlags(cmd)
	acceptShares := cmd.Flags().Bool("accept-shares", false, "also adopt divided workloads, which are scaled to the hub's shares")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		report, err := flags.run(cmd, args, true, func(h *handover) (outcomes, error) {
			a := &adoption{handover: h, acceptShares: *acceptShares, before: map[*handed]*placed{}, refused: map[*handed]error{}}
			if err := a.run(cmd.Context()); err != nil {
				return nil, err
			}
			return a.report(), nil
		})
		if err != nil {
			return err
		}
		return cmp.Or(printReport(cmd.OutOrStdout(), report, ""), report.err("adopted", "see to the reasons above, and adopt again"))
	}
	return cmd
}

type adoption struct {
	*handover
	acceptShares bool
	// before is where each template stood when its adoption was requested.
	before  map[*handed]*placed
	refused map[*handed]error
	// strayNamespaces are those that the caller has no right to adopt.
	strayNamespaces []string
}

func (a *adoption) run(ctx context.Context) (err error) {
	if err := a.addNamespaces(ctx); err != nil {
		return err
	}
	for _, t := range a.templates {
		if t.released() && !a.dryRun {
			if err := t.setReleased(ctx, false); err != nil {
				return err
			}
		}
	}
	if err := a.await(ctx, looked); err != nil {
		return err
	}
	if err := a.addDependencies(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.withdraw(ctx)) }()
	for _, t := range a.templates {
		if t.placed != nil && (t.isNamespace() || slices.ContainsFunc(t.placed.Copies, copyReport.stranger)) {
			a.before[t], a.refused[t] = t.placed, a.request(ctx, t)
		}
	}
	return a.await(ctx, a.answered)
}

// looked reports whether the hub has seen what each member holds under the template's name.
func looked(t *handed) bool {
	if t.placed == nil {
		return !t.held() || t.released() || t.DeletionTimestamp != nil || t.Annotations[atoll.DeferredAnnotation] != ""
	}
	return !slices.ContainsFunc(t.placed.Copies, copyReport.underWay)
}

func (a *adoption) request(ctx context.Context, t *handed) error {
	// The hub's API does not show a stranger's count, and another scheduler may have divided otherwise.
	if b := t.placed.binding; b != nil && b.Spec.Replicas > 0 && schedule.Divides(b.Spec.Placement) && !a.acceptShares {
		return errors.New("its replicas are divided; compare this share with what runs there, then give --accept-shares")
	}
	return t.ask(ctx, a.dryRun)
}

func (a *adoption) requested(t *handed) bool {
	return a.before[t] != nil && a.refused[t] == nil
}

func (a *adoption) answered(t *handed) bool {
	return a.dryRun || !a.requested(t) || t.placed == nil ||
		t.placed.adopting && looked(t) && !slices.ContainsFunc(t.placed.Copies, copyReport.stranger)
}

// withdraw runs after an interrupt too, as a request left standing would take over the next stranger unasked.
func (a *adoption) withdraw(ctx context.Context) error {
	var first error
	for _, t := range a.templates {
		// The answer to a request may have been lost, so one that seems to have failed is withdrawn too.
		if a.dryRun || !t.asked() && a.before[t] == nil {
			continue
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
		err := t.withdraw(ctx)
		cancel()
		if err != nil && first == nil && (a.requested(t) || t.asked()) {
			first = fmt.Errorf("cannot withdraw the request to adopt %s (%w); run the command again", t.ref(), err)
		}
		if errors.Is(err, context.DeadlineExceeded) {
			break
		}
	}
	return first
}
