package cli

import (
	"strings"
	"testing"
)

// None of these gets as far as reading a kubeconfig.
func TestAMistakeIsAnsweredWithTheWayOut(t *testing.T) {
	for line, want := range map[string]string{
		"stauts":                  `there is no command "stauts"; did you mean atoll status?`,
		"stauts -n shop":          `there is no command "stauts"; did you mean atoll status?`,
		"rollout rewind deploy/a": `there is no command "rewind"; atoll rollout --help lists those that there are`,
		"status --wide":           "unknown flag: --wide; see atoll status --help",
		"backup":                  "give the name of one file, as in: atoll backup FILE",
		"rollout undo":            "give one object, as in: atoll rollout undo KIND/NAME",
		"plan cart.yaml":          "give no argument, as in: atoll plan (-f FILE|DIR|- | -k DIR)",
		"why cart":                `"cart" does not name one object; write KIND/NAME, such as deploy/cart`,
		"unjoin a --timeout=-1s":  "--timeout cannot be negative",
		"release --selector=\t":   "-l names no label; give --all to take everything",
		"dashboard --port 99999":  `--port cannot be "99999": value out of range; see atoll dashboard --help`,
	} {
		root := newRoot()
		root.SetArgs(strings.Split(line, " "))
		if err := root.ExecuteContext(t.Context()); err == nil || err.Error() != want {
			t.Errorf("atoll %s: got %v, want %s", line, err, want)
		}
	}
}
