package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"
)

var outputFormats = []string{"json", "yaml"}

// outputFormat is the value of -o. It is empty for a report's own text.
type outputFormat string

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
