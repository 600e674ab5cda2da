package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	shellBlock = regexp.MustCompile("(?s)```(?:sh|console)\n(.*?)```")
	// commandLine finds atoll where a shell would look for a command, and not in what one prints.
	commandLine = regexp.MustCompile(`(?m)(?:^(?:\$ )?|[(;|] ?)atoll ([^: \n;|>)#&][^\n;|>)#&]*)`)
)

func TestTheManualsCommandsParse(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	found := 0
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range shellBlock.FindAllStringSubmatch(string(text), -1) {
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
