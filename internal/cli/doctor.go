package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/doctor"
	"atoll.dev/atoll/internal/hubclient"
	"atoll.dev/atoll/internal/version"
)

func newDoctor() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check a hub and its members, and say what to do",
		Long: `Check the hub's store, certificates, pause, holds and rollouts, and each member's readiness, version, agent,
clock, token, rights and stuck objects. It changes nothing, and fails if it finds a fault; a warning does not fail it.`,
		Example: `  atoll doctor
  atoll doctor -o json`,
		Args: noArguments,
	}
	hub, format := addHubFlags(cmd), addOutputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		client, err := hub.connect(cmd.Context())
		if err != nil {
			return err
		}
		done := waitingFor(cmd, "the hub to examine its members")
		report, err := readCheckup(cmd.Context(), client.Client)
		if done(); err != nil {
			return err
		}
		return cmp.Or(printReport(cmd.OutOrStdout(), report, *format), report.err())
	}
	return cmd
}

type checkupReport struct{ *v1alpha1.Checkup }

// readCheckup adds to the hub's own findings what only a caller can see.
func readCheckup(ctx context.Context, client *hubclient.Client) (checkupReport, error) {
	asked := time.Now()
	checkup, err := client.Checkup(ctx)
	if err != nil {
		return checkupReport{}, fmt.Errorf("cannot get the hub's checkup: %w", err)
	}
	warn := func(check, message, advice string) {
		checkup.Findings = append(checkup.Findings, v1alpha1.Finding{Check: check, Message: message, Advice: advice})
	}
	if off := doctor.ClockOffset(checkup.Time.Time, asked, time.Now()); off > doctor.MostClockOffset {
		warn("clock", fmt.Sprintf("The hub's clock is %s off this machine's.", off), "keep both in time, with NTP or the like")
	}
	if checkup.Version != version.Get() {
		warn("versions", fmt.Sprintf("The hub runs %s, and this command is %s.", checkup.Version, version.Get()), "use the hub's release of atoll")
	}
	if keyring, err := client.Keyring(ctx); err == nil && keyring.Trouble != "" {
		warn("keys", "The store cannot be encrypted anew: "+keyring.Trouble+".", "mend that; the hub keeps trying")
	} else if err == nil && len(keyring.Authorities) > 1 {
		warn("keys", "An earlier certificate authority is still trusted.", "once all clients have the new one, end its rotation; see atoll rotate ca --help")
	}
	slices.SortStableFunc(checkup.Findings, func(a, b v1alpha1.Finding) int {
		return cmp.Or(cmp.Compare(gravity(a), gravity(b)), cmp.Compare(a.Cluster, b.Cluster))
	})
	return checkupReport{checkup}, nil
}

func gravity(f v1alpha1.Finding) string {
	if f.Fault {
		return "Fault"
	}
	return "Warning"
}

func (r checkupReport) write(p *page) {
	p.linef("Examined the hub (%s) and its members (%d).", r.Version, r.Members)
	if len(r.Findings) == 0 {
		p.line("All is well.")
	}
	for _, f := range r.Findings {
		subject := "the hub"
		if f.Cluster != "" {
			subject = "cluster " + f.Cluster
		}
		p.paragraph(fmt.Sprintf("%s in %s (%s): %s", gravity(f), subject, f.Check, f.Message), "To do: "+f.Advice+".")
	}
}

func (r checkupReport) err() error {
	faults := slices.DeleteFunc(slices.Clone(r.Findings), func(f v1alpha1.Finding) bool { return !f.Fault })
	if len(faults) == 0 {
		return nil
	}
	return fmt.Errorf("faults found: %d; the report says what to do about each", len(faults))
}
