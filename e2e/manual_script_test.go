package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"atoll.dev/atoll/internal/testbed"
)

// prelude defines what a page's script uses. It stops at the first command that fails, in a pipeline too.
const prelude = `set -Eeuo pipefail
trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: this failed with $?: $BASH_COMMAND" >&2' ERR
trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT

wait_until() {
  local deadline=$((SECONDS + 90))
  until eval "$1" >.waiting 2>&1; do
    if ((SECONDS > deadline)); then cat .waiting >&2; return 1; fi
    sleep 0.2
  done
}
`

// These take a YAML block as their input. The latest manifest is kept for the parts that follow it.
const (
	applyManifest = `cat >.manifest <<'END OF BLOCK'; kubectl apply -f .manifest --warnings-as-errors`
	tryPart       = `cat >.part <<'END OF BLOCK'; kubectl patch -f .manifest --type merge --patch-file .part --dry-run=server --warnings-as-errors`
)

var (
	// A note is a comment that tells the test what readers need not see. CONTRIBUTING.md lists the kinds.
	note  = regexp.MustCompile(`^<!-- ([a-z ]+): (.+) -->$`)
	fence = regexp.MustCompile("^( *)```(\\w*)$")
	// exampleLine tells an example from plain output, and manifestLine a whole manifest from a part of one.
	exampleLine  = regexp.MustCompile(`(?m)^(\$ |apiVersion:)`)
	manifestLine = regexp.MustCompile(`(?m)^kind:`)
)

// pageScript turns a page into Bash, line for line, so that a failure names its line in the page.
// It is blank if the page has nothing to run.
func pageScript(page string) (string, error) {
	lines := strings.Split(page, "\n")
	script := make([]string, len(lines))
	var treatment string // of the next block
	for i := 0; i < len(lines); i++ {
		if opening := fence.FindStringSubmatch(lines[i]); opening != nil {
			first := i
			var body []string
			for i++; i < len(lines) && !fence.MatchString(lines[i]); i++ {
				body = append(body, strings.TrimPrefix(lines[i], opening[1]))
			}
			block, err := blockScript(opening[2], treatment, body)
			if err != nil {
				return "", fmt.Errorf("line %d: %w", first+1, err)
			}
			copy(script[first:], block)
			treatment = ""
			continue
		}
		line := strings.TrimSpace(lines[i])
		switch n := note.FindStringSubmatch(line); {
		case treatment != "":
			return "", fmt.Errorf("line %d: no block follows the note", i)
		case !strings.HasPrefix(line, "<!--"):
		case n == nil:
			return "", fmt.Errorf("line %d: a note reads <!-- KIND: TEXT -->", i+1)
		case n[1] == "not run", n[1] == "dry run":
			treatment = n[1]
		case n[1] == "rest not run":
			return strings.Join(script, "\n"), nil
		case n[1] == "after":
			script[i] = `source "$SCRIPTS/` + n[2] + `"`
		case n[1] == "until":
			script[i] = "wait_until '" + strings.ReplaceAll(n[2], "'", `'\''`) + "'"
		default:
			return "", fmt.Errorf("line %d: there is no note %q", i+1, n[1])
		}
	}
	return strings.Join(script, "\n"), nil
}

// blockScript returns the lines that take the place of a block, from its opening fence on.
func blockScript(language, treatment string, body []string) ([]string, error) {
	text := strings.Join(body, "\n")
	feed := func(command string) []string { return slices.Concat([]string{command}, body, []string{"END OF BLOCK"}) }
	switch {
	case treatment == "not run":
		return nil, nil
	case language == "yaml" && !manifestLine.MatchString(text):
		return feed(tryPart), nil
	case language == "yaml" && treatment == "dry run":
		return feed(applyManifest + " --dry-run=server"), nil
	case language == "yaml":
		return feed(applyManifest), nil
	case treatment != "":
		return nil, errors.New("only a manifest has a dry run")
	case language == "sh":
		return append([]string{""}, body...), nil
	case language == "console":
		return append([]string{""}, typedLines(body)...), nil
	case language != "" || exampleLine.MatchString(text):
		return nil, errors.New("an example is sh, console or yaml, and a block with no language holds none")
	}
	return nil, nil
}

// typedLines blanks what a transcript shows as output.
func typedLines(transcript []string) []string {
	typed := make([]string, len(transcript))
	for i, line := range transcript {
		if command, prompted := strings.CutPrefix(line, "$ "); prompted || i > 0 && strings.HasSuffix(typed[i-1], `\`) {
			typed[i] = command
		}
	}
	return typed
}

// runScript runs a page's script, which is in the folder scripts, with dir as its working folder and its home.
func runScript(scripts, page, dir string, env ...string) (string, error) {
	shell := exec.Command("bash", "-c", prelude+`source "$SCRIPTS/$0" </dev/null`, page)
	env = append(env, "SCRIPTS="+scripts, "HOME="+dir)
	shell.Dir, shell.Env = dir, env
	return testbed.TryRun(shell)
}

func TestManualFailsAtAStaleLine(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("the manual's examples need Bash")
	}
	t.Parallel()
	for _, tc := range []struct{ name, page, prints, fails string }{
		{"blocks share a shell", "~~~sh\nx=1\n~~~\nprose\n~~~console\n$ echo $x \\\n  2\nfalse\n~~~", "1 2\n", ""},
		{"a note skips one block", "<!-- not run: why -->\n~~~sh\nfalse\n~~~\n~~~sh\necho ran\n~~~", "ran\n", ""},
		{"a note waits", "~~~sh\n(sleep 0.3; echo late >f; mv f g) &\n~~~\n<!-- until: test -e 'g' -->\n~~~sh\ncat g\n~~~", "late\n", ""},
		{"a failure ends the page", "prose\n~~~sh\necho a\nfalse\necho b\n~~~", "a\n", "page.md:4:"},
		{"so does one in a pipeline", "~~~console\n$ false | cat\n~~~", "", "page.md:2:"},
		{"and one in a subshell of a list item", "1. Do\n   ~~~sh\n   (false; echo b)\n   ~~~", "", "page.md:3:"},
		{"and a manifest that is refused", "prose\n~~~yaml\nkind: A\n~~~", "", "page.md:2: this failed with 9"},
		{"an example cannot hide as output", "~~~\n$ false\n~~~", "", "line 1: an example is"},
		{"a note needs its reason", "<!-- not run -->\n~~~sh\nfalse\n~~~", "", "line 1: a note reads"},
		{"and its block", "<!-- not run: why -->\nprose\n~~~sh\nfalse\n~~~", "", "line 1: no block follows"},
	} {
		dir, printed := t.TempDir(), ""
		script, err := pageScript(strings.ReplaceAll(tc.page, "~~~", "```"))
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, "page.md"), []byte("kubectl() { return 9; }; "+script), 0o600)
		}
		if err == nil {
			printed, err = runScript(dir, "page.md", dir, "PATH="+os.Getenv("PATH"))
		}
		if printed != tc.prints || (err == nil) != (tc.fails == "") || err != nil && !strings.Contains(err.Error(), tc.fails) {
			t.Errorf("%s: printed %q and failed with %v, want %q and %q", tc.name, printed, err, tc.prints, tc.fails)
		}
	}
}
