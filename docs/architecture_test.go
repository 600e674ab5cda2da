package docs

import (
	"go/build"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "atoll.dev/atoll/internal/"

// layers has the row of each package that architecture.md names, counted from the top.
type layers map[string]int

func readLayers(t *testing.T) (l layers, bottom int) {
	t.Helper()
	_, table, _ := strings.Cut(read(t, "architecture.md"), "### Layers")
	table, _, _ = strings.Cut(table, "\n## ")
	l, name := layers{}, regexp.MustCompile("`([a-z/]+)`")
	for row, line := range strings.Split(table, "\n") {
		for _, match := range name.FindAllStringSubmatch(line, -1) {
			if _, err := os.Stat("../internal/" + match[1]); err != nil {
				t.Error(err)
			}
			l[match[1]], bottom = row, row
		}
	}
	return l, bottom
}

// of returns 0 for a package that has no layer.
func (l layers) of(name string) int {
	if row, named := l[name]; named || name == "." {
		return row
	}
	return l.of(path.Dir(name))
}

// doesIO lists the ways to a network or a disk.
var doesIO = []string{"net/http", "os", "os/exec", "k8s.io/client-go/rest", "k8s.io/client-go/kubernetes", "go.etcd.io/etcd/client/v3"}

func TestImportsRunDownTheLayers(t *testing.T) {
	l, bottom := readLayers(t)
	err := fs.WalkDir(os.DirFS("../internal"), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		found, _ := build.ImportDir("../internal/"+name, 0)
		if len(found.GoFiles) > 0 && l.of(name) == 0 {
			t.Errorf("%s is in no layer", name)
		}
		for _, imported := range found.Imports {
			if ours, ok := strings.CutPrefix(imported, module); ok && l.of(ours) < l.of(name) {
				t.Errorf("%s imports %s, which is above it", name, ours)
			}
			if l.of(name) == bottom && slices.Contains(doesIO, imported) {
				t.Errorf("%s is to do no I/O, and imports %s", name, imported)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
