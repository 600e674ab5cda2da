package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// takes accepts from least to most arguments, where cobra's own check would only count them.
func takes(what string, least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("give %s, as in: %s %s", what, cmd.Parent().CommandPath(), cmd.Use)
		}
		return nil
	}
}

var (
	noArguments = takes("no argument", 0, 0)
	oneMember   = takes("the name of one member", 1, 1)
	// oneObject also takes KIND NAME.
	oneObject = takes("one object", 1, 2)
)

// onlySubcommands refuses a word that names no subcommand, and suggests those that are close.
func onlySubcommands(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	cmd.SuggestionsMinimumDistance = 2
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		return fmt.Errorf("there is no command %q; did you mean %s %s?", args[0], cmd.CommandPath(), strings.Join(near, " or "))
	}
	return fmt.Errorf("there is no command %q; %s --help lists those that there are", args[0], cmd.CommandPath())
}

func explainFlagError(cmd *cobra.Command, err error) error {
	// A mistyped command is why its flags are unknown.
	if cmd.HasSubCommands() {
		if unknown := onlySubcommands(cmd, cmd.Flags().Args()); unknown != nil {
			return unknown
		}
	}
	// The parser's own words name the function that failed.
	invalid, _ := errors.AsType[*pflag.InvalidValueError](err)
	if number, isNumber := errors.AsType[*strconv.NumError](err); isNumber && invalid != nil {
		err = fmt.Errorf("--%s cannot be %q: %w", invalid.GetFlag().Name, invalid.GetValue(), number.Err)
	}
	return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
}

// refuseNegativeDurations keeps a command from acting, and only then finding that it has no time.
func refuseNegativeDurations(cmd *cobra.Command, _ []string) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if value, other := cmd.Flags().GetDuration(flag.Name); other == nil && value < 0 {
			err = cmp.Or(err, fmt.Errorf("--%s cannot be negative", flag.Name))
		}
	})
	return err
}

func showHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }
