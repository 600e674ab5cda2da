package cli

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func everyCommand(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, sub := range cmd.Commands() {
		if !sub.Hidden {
			all = append(all, everyCommand(sub)...)
		}
	}
	return all
}

// invocation finds a run of atoll in a line of shell.
var invocation = regexp.MustCompile(`(?m)(?:^|[\s(])atoll ([^\n;|>)#&]*)`)

// checkInvocation fails unless a command of that name takes those flags and arguments.
func checkInvocation(t *testing.T, line string) (path string) {
	t.Helper()
	root := newRoot()
	cmd, rest, err := root.Find(strings.Fields(line))
	if err == nil {
		err = cmd.ParseFlags(rest)
	}
	if err == nil {
		err = cmd.ValidateArgs(cmd.Flags().Args())
	}
	if err != nil {
		t.Errorf("atoll %s: %v", line, err)
	}
	return cmd.CommandPath()
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	for _, cmd := range everyCommand(newRoot()) {
		shown := false
		for _, match := range invocation.FindAllStringSubmatch(strings.ReplaceAll(cmd.Example, "\\\n", " "), -1) {
			shown = strings.HasPrefix(checkInvocation(t, match[1]), cmd.CommandPath()) || shown
		}
		if !shown || cmd.Short == "" {
			t.Errorf("%s lacks a summary, or an example of itself", cmd.CommandPath())
		}
	}
}
