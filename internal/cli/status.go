package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"atoll.dev/atoll/internal/phrase"
)

func newStatus() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [KIND/NAME]",
		Short: "Show the fleet, or one object cluster by cluster",
		Long: `Without an argument, show each cluster and the objects that are stuck, in all namespaces or the one given by -n,
and what waits for a person: held removals, stopped rollouts, and all that a restored hub would change.
With one, show the policy that claims the object and the state of its copy in each cluster.
For a ServiceExport, show who exports and imports the service, its ready endpoints and its conflicts.`,
		Example: `  atoll status
  atoll status deploy/cart -n shop
  atoll status manifestwork/shop -n east
  atoll status serviceexport/api -n shop
  atoll status namespace shop -o yaml`,
		Args: cobra.MaximumNArgs(2),
	}
	hub := addHubFlags(cmd)
	format := addOutputFlag(cmd)
	cmd.ValidArgsFunction = hub.completeObject
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		done := waitingFor(cmd, "the hub to report")
		r, err := readStatus(cmd.Context(), hub, args)
		if done(); err != nil {
			return err
		}
		return printReport(cmd.OutOrStdout(), r, string(*format))
	}
	return cmd
}

func readStatus(ctx context.Context, hub *hubFlags, args []string) (report, error) {
	kind, name, err := splitSubject(args...)
	if len(args) > 0 && err != nil {
		return nil, err
	}
	reader, err := newStatusReader(ctx, hub)
	if err != nil {
		return nil, err
	}
	switch {
	case len(args) == 0:
		return reader.fleet(ctx)
	case reader.namesWork(kind):
		return reader.work(ctx, name)
	case reader.namesWorkSet(kind):
		return reader.workSet(ctx, name)
	case reader.namesExport(kind):
		return reader.service(ctx, kind, name)
	}
	return reader.object(ctx, kind, name)
}

// A report is printed as JSON, as YAML or as its own text.
type report interface{ write(*page) }

func printReport(w io.Writer, r report, format string) error {
	var p page
	if format == "" {
		r.write(&p)
	} else if err := p.encode(r, format); err != nil {
		return fmt.Errorf("cannot print the report as %s: %w", format, err)
	}
	_, err := io.WriteString(w, p.String())
	return err
}

// A page collects text for a terminal. Adjacent lines of several cells become a table.
type page struct{ text bytes.Buffer }

func (p *page) line(cells ...string) {
	for i, cell := range cells {
		if i > 0 {
			p.text.WriteByte('\t')
		}
		p.text.WriteString(phrase.Line(cell))
	}
	p.text.WriteByte('\n')
}

// paragraph sets lines, if there are any, apart from what came before.
func (p *page) paragraph(lines ...string) {
	if len(lines) > 0 {
		p.line()
	}
	for _, line := range lines {
		p.line(line)
	}
}

// encode goes line by line, since JSON leaves some terminal controls unescaped.
func (p *page) encode(v any, format string) error {
	text, err := json.MarshalIndent(v, "", "  ")
	if err == nil && format == "yaml" {
		text, err = yaml.Marshal(v)
	}
	for line := range strings.Lines(string(text)) {
		p.line(strings.TrimSuffix(line, "\n"))
	}
	return err
}

func (p *page) String() string {
	var aligned, trimmed strings.Builder
	table := tabwriter.NewWriter(&aligned, 0, 0, 3, ' ', 0)
	_, _ = table.Write(p.text.Bytes()) // A Builder does not fail.
	_ = table.Flush()
	for line := range strings.Lines(aligned.String()) {
		trimmed.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return trimmed.String()
}

// tally is so many out of a total.
type tally struct {
	Count int32 `json:"count"`
	Total int32 `json:"total"`
}

func (t *tally) String() string {
	if t == nil {
		return "-"
	}
	return fmt.Sprintf("%d/%d", t.Count, t.Total)
}
