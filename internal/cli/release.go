package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func newRelease() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "release (KIND/NAME... | -l SELECTOR | --all)",
		Short: "Let go of an object's copies, and leave them running",
		Long: `Take the hub's marks off the copies of these objects, and leave the copies running.

The objects stay on the hub, where no policy matches them: editing or deleting one does nothing to any member.
atoll adopt undoes this.

After a restore, --strays lets go of objects that the backup does not know.`,
		Example: `  atoll release deploy/cart -n shop
  atoll release --all -n shop --dry-run
  atoll release --strays configmap/flags -n shop --cluster east`,
	}
	flags := addHandoverFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		report, err := flags.run(cmd, args, false, func(h *handover) (outcomes, error) { return h.release(cmd.Context()) })
		if err != nil {
			return err
		}
		return cmp.Or(printReport(cmd.OutOrStdout(), report, ""), report.err("released", "see to any reason above, and release again to wait for it"))
	}
	return cmd
}

func (h *handover) release(ctx context.Context) (outcomes, error) {
	if !h.mayHandleNamespaces(ctx) {
		h.templates = slices.DeleteFunc(h.templates, func(t *handed) bool { return t.isNamespace() && !t.named })
	}
	if err := h.survey(ctx); err != nil {
		return nil, err
	}
	h.templates = slices.DeleteFunc(h.templates, func(t *handed) bool { return !t.named && !t.held() && t.placed == nil })
	before := map[*handed]*placed{}
	for _, t := range h.templates {
		if before[t] = t.placed; !h.dryRun {
			if err := t.setReleased(ctx, true); err != nil {
				return nil, err
			}
		}
	}
	if err := h.await(ctx, func(t *handed) bool { return h.dryRun || t.letGo(ctx) }); err != nil {
		return nil, err
	}
	var rows outcomes
	for _, t := range h.templates {
		rows = append(rows, h.reportRelease(t, before[t], h.dryRun || t.letGo(ctx))...)
	}
	return rows, nil
}

// letGo reports whether the hub has dropped both its binding and, last of all, its finalizer.
func (t *handed) letGo(ctx context.Context) bool {
	if t.placed == nil && t.held() {
		if now, err := t.client.Get(ctx, t.Name, metav1.GetOptions{}); err == nil {
			t.Finalizers = now.Finalizers
		} else if apierrors.IsNotFound(err) {
			t.Finalizers = nil
		}
	}
	return t.placed == nil && !t.held()
}

func (h *handover) reportRelease(t *handed, before *placed, done bool) (rows outcomes) {
	text := "released"
	if h.dryRun {
		text = "would release"
	}
	if before != nil {
		for _, c := range before.Copies {
			row := outcome{template: t.ref(), cluster: c.Cluster, text: text}
			if why, kept := t.placed.keeps(c.Cluster); kept && !done {
				row.text, row.failed = "not released: "+why, true
			}
			rows = append(rows, row)
		}
	}
	switch {
	case !done && !slices.ContainsFunc(rows, func(row outcome) bool { return row.failed }):
		return append(rows, outcome{t.ref(), "-", "not released: no answer within --timeout", true})
	case len(rows) == 0:
		return outcomes{{t.ref(), "-", text + "; the hub holds no copy", false}}
	}
	return rows
}

// keeps reports whether the hub still has a copy on the cluster, and why.
func (p *placed) keeps(cluster string) (why string, kept bool) {
	if p == nil {
		return "", false
	}
	for _, c := range p.Copies {
		if c.Cluster == cluster {
			return cmp.Or(c.Message, "no answer within --timeout"), true
		}
	}
	return "", false
}
