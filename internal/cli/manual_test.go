package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var (
	shellBlock = regexp.MustCompile("(?s)```(?:sh|console)\n(.*?)```")
	// commandLine finds atoll where a shell would look for a command, and not in what one prints.
	commandLine = regexp.MustCompile(`(?m)(?:^(?:\$ )?|[(;|] ?)atoll ([^: \n;|>)#&][^\n;|>)#&]*)`)
	// mention finds a command that the prose names, and flagName the flags in it.
	mention  = regexp.MustCompile("`atoll ([^`]+)`")
	flagName = regexp.MustCompile(`--([a-z][a-z-]*)`)
)

// manualPages returns the text of each page, by its path.
func manualPages(t *testing.T) map[string]string {
	t.Helper()
	paths, _ := filepath.Glob("../../docs/*.md")
	pages := map[string]string{}
	for _, path := range append(paths, "../../README.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[path] = string(text)
	}
	return pages
}

// The end-to-end tests run most examples. This covers those too that need a peer's hub or a browser.
func TestTheManualsCommandsParse(t *testing.T) {
	pages, found := manualPages(t), 0
	for _, text := range pages {
		for _, block := range shellBlock.FindAllStringSubmatch(text, -1) {
			for _, match := range commandLine.FindAllStringSubmatch(strings.ReplaceAll(block[1], "\\\n", " "), -1) {
				found++
				checkInvocation(t, match[1])
			}
		}
	}
	if found < len(pages) {
		t.Errorf("only %d commands were found in %d pages", found, len(pages))
	}
}

// Prose has placeholders for values and leaves arguments out, so only the names can be checked.
func TestTheManualNamesRealCommandsAndFlags(t *testing.T) {
	for page, text := range manualPages(t) {
		for _, match := range mention.FindAllStringSubmatch(text, -1) {
			root := newRoot()
			root.InitDefaultCompletionCmd()
			cmd, _, err := root.Find(strings.Fields(match[1]))
			if err != nil || cmd == root {
				t.Errorf("%s: %s is no command", page, match[0])
				continue
			}
			for _, name := range flagName.FindAllStringSubmatch(match[1], -1) {
				if cmd.Flag(name[1]) == nil {
					t.Errorf("%s: %s has no flag %s", page, match[0], name[0])
				}
			}
		}
	}
}

func TestTheManualHasEveryFlag(t *testing.T) {
	written := map[string]bool{}
	for _, text := range manualPages(t) {
		for _, name := range flagName.FindAllStringSubmatch(text, -1) {
			written[name[1]] = true
		}
	}
	kubectls := &cobra.Command{}
	addHubFlags(kubectls)
	for _, cmd := range everyCommand(newRoot()) {
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			// The manual may give a flag by its letter.
			if !written[f.Name] && !f.Hidden && f.Shorthand == "" && kubectls.Flag(f.Name) == nil {
				t.Errorf("no page has --%s of %s", f.Name, cmd.CommandPath())
			}
		})
	}
}
