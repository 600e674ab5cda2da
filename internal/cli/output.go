package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"atoll.dev/atoll/internal/phrase"
)

var outputFormats = []string{"json", "yaml"}

// outputFormat is the value of -o.
type outputFormat string

const asText outputFormat = ""

func addOutputFlag(cmd *cobra.Command) *outputFormat {
	format := new(outputFormat)
	cmd.Flags().VarP(format, "output", "o", "print json or yaml in place of text")
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(outputFormats, cobra.ShellCompDirectiveNoFileComp))
	return format
}

func (f *outputFormat) String() string { return string(*f) }
func (f *outputFormat) Type() string   { return "format" }

func (f *outputFormat) Set(value string) error {
	if !slices.Contains(outputFormats, value) {
		return errors.New("that is not an output format; use -o json or -o yaml")
	}
	*f = outputFormat(value)
	return nil
}

// A report is printed as JSON, as YAML or as its own text.
type report interface{ write(*page) }

func printReport(w io.Writer, r report, format outputFormat) error {
	text, err := format.render(r)
	if err != nil {
		return fmt.Errorf("cannot print the report as %s: %w", format, err)
	}
	_, err = io.WriteString(w, text)
	return err
}

func (f *outputFormat) render(r report) (string, error) {
	var encoded []byte
	var err error
	switch *f {
	case "json":
		encoded, err = json.MarshalIndent(r, "", "  ")
	case "yaml":
		encoded, err = yaml.Marshal(r)
	default:
		var p page
		r.write(&p)
		return p.String(), nil
	}
	// JSON leaves some terminal controls unescaped.
	var text strings.Builder
	for line := range strings.Lines(string(encoded)) {
		text.WriteString(phrase.Line(strings.TrimSuffix(line, "\n")) + "\n")
	}
	return text.String(), err
}
