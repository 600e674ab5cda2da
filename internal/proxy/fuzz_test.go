package proxy

import (
	"path"
	"strings"
	"testing"
)

// FuzzPath checks that a path is for the cluster that it names, and that the member will read the rest as the hub does.
func FuzzPath(f *testing.F) {
	for _, text := range []string{"a/proxy/api/v1/pods/", "*/proxy", "a/proxy/api/../x", "a/proxy//x", "a/proxyx/y", "a/status"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		name, rest, ok := splitPath(clustersPath + text)
		if !ok || checkPath(rest) != nil {
			return
		}
		trim := func(p string) string { return strings.TrimSuffix(p, "/") }
		if trim(Path(name)+rest) != trim(clustersPath+text) || trim(path.Clean(rest)) != trim(rest) {
			t.Fatalf("it is read as %q of the cluster %q", rest, name)
		}
	})
}
