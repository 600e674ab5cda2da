package item

import (
	"encoding/json"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/watch"
)

// FuzzStream checks that a member's list or watch yields only items that can be shown, with versions that fit in a vector.
func FuzzStream(f *testing.F) {
	f.Add(`{"metadata":{"resourceVersion":"7"},"items":[{"metadata":{"name":"a"},"spec":{"nodeName":"n"}},{"status":null}]}`)
	f.Add(`{"type":"ADDED","object":{"metadata":{"name":"a","resourceVersion":"8"}}} {"type":"ERROR","object":{"code":410}}`)
	kind := coreKind("Pod")
	f.Fuzz(func(t *testing.T, data string) {
		check := func(i *Item) error {
			if shown := i.AppendJSON(nil, Look{}); !json.Valid(shown) || len(i.Version) > maxVersion || i.Cluster != "a" {
				t.Fatalf("an item is shown as %s", shown)
			}
			return nil
		}
		if meta, err := kind.Parser("a").ReadList(strings.NewReader(data), check); err == nil && len(meta.ResourceVersion) > maxVersion {
			t.Fatalf("the version %q was accepted", meta.ResourceVersion)
		}
		_ = kind.Parser("a").ReadWatch(strings.NewReader(data), func(_ watch.EventType, i *Item) error { return check(i) })
	})
}
