package override

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/object"
)

func TestWhatWouldCostTooMuchIsRefused(t *testing.T) {
	const editYAML = `fieldOverrider: [{fieldPath: /data/doc, yaml: [{operator: add, subPath: /new, value: 1}]}]`
	document := func(text string) object.Tree { return object.Tree{"data": object.Tree{"doc": text}} }
	containers := object.Tree{"apiVersion": "v1", "kind": "Pod", "spec": object.Tree{
		"containers": slices.Repeat([]any{object.Tree{"name": "app", "image": "app"}}, 1000),
	}}
	var keys strings.Builder
	for i := range 30_000 {
		fmt.Fprintf(&keys, "%d: 1\n", i)
	}
	long := strings.Repeat("x", 100<<10)
	for name, c := range map[string]struct {
		tree       object.Tree
		overriders string
		times      int
		want       error
	}{
		"aliases of a long text":  {document("a: &a " + long + "\nb: [" + strings.Repeat("*a,", 1000) + "]"), editYAML, 1, errWork},
		"a map of very many keys": {document(keys.String()), editYAML, 1, errWork},
		"a deep document":         {document("a: " + strings.Repeat("[", 5000) + strings.Repeat("]", 5000)), editYAML, 1, errDeep},
		"many indented lines":     {document(strings.Repeat("{a: ", 190) + "[" + strings.Repeat("1,", 50_000) + "]" + strings.Repeat("}", 190)), editYAML, 1, errWork},
		"one text many times":     {document(`{"a": "` + long + `"}`), strings.Replace(editYAML, "yaml", "json", 1), 100, errWork},
		"a long registry":         {containers, `imageOverrider: [{component: Registry, operator: add, value: ` + long + `}]`, 1, errWork},
		"long arguments":          {containers, `argsOverrider: [{containerName: app, operator: add, value: [` + long + `]}]`, 1, errWork},
		"very many edits":         {document(""), plain("add /data/a 1"), mostEdits + 1, errEdits},
		"as many as are allowed":  {document(""), plain("add /data/a 1"), mostEdits, nil},
		"a full document, often":  {document(`{"a": "` + strings.Repeat("x", 1<<20) + `"}`), strings.Replace(editYAML, "yaml", "json", 1), 8, nil},
	} {
		rules := slices.Repeat(specOf("overrideRules: [{overriders: {"+c.overriders+"}}]").OverrideRules, c.times)
		set := NewSet([]Match{{Policy: Compile("shop", "p", &policy.OverrideSpec{OverrideRules: rules}), Precision: ByKind}}, nil)
		if _, err := set.Apply(c.tree, oslo, nil); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}
