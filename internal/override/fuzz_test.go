package override

import (
	"strings"
	"testing"

	"atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/object"
)

// FuzzPointer checks that a pointer can be spelled again, and that what is added at one is found there.
func FuzzPointer(f *testing.F) {
	for _, text := range []string{"/a~1b/~0~01", "/list/1", "/list/-", "/list/+1", "/list/0/", "", "a"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p, err := parsePointer(text)
		if err != nil || len(p) == 0 {
			return
		}
		if again, err := parsePointer(p.String()); err != nil || len(again) != len(p) || !again.within(p) {
			t.Fatalf("%q came back as %q, %v", p, again, err)
		}
		d := document{root: object.Tree{"a/b": object.Tree{}, "list": []any{object.Tree{}, nil}}, budget: &budget{}}
		if d.patch(&operation{operator: policy.OverriderAdd, path: p, value: "new"}) == nil && p.last() != "-" {
			if got, err := p.get(d.root); got != "new" {
				t.Fatalf("%v has %v at %s: %v", d.root, got, p, err)
			}
		}
	})
}

// FuzzImage checks that a reference is split without loss, and that a new tag leaves a reference to the same repository.
func FuzzImage(f *testing.F) {
	f.Add("depot.example:5000/shop/cart:1.4@sha256:"+strings.Repeat("a", 64), "2")
	f.Add("localhost/cart", "sha256:"+strings.Repeat("b", 64))
	f.Add("[::1]:5000/cart", "a b")
	f.Fuzz(func(t *testing.T, text, tag string) {
		before, err := parseImage(text)
		if err != nil {
			return
		}
		if before.String() != text || before.repository == "" || strings.Contains(before.tag, "/") {
			t.Fatalf("it is read as %#v", before)
		}
		edited, _ := editImage(text, policy.ImageOverrider{Component: policy.Tag, Operator: policy.OverriderReplace, Value: tag})
		if after, err := parseImage(edited); err != nil || after.registry != before.registry || after.repository != before.repository {
			t.Fatalf("it became %q: %v", edited, err)
		}
	})
}

// FuzzDocument checks that a document in a string can be read as it was written, and that writing it again changes nothing more.
func FuzzDocument(f *testing.F) {
	f.Add("base: &b {mode: 0755, on: yes}\nuse: {<<: *b, text: \"a\\nb\"}\nlist:\n- ~\n- !!str 1\n- |\n  two\n  lines\n")
	f.Add(`{"big": 9007199254740993, "list": [1.10, null, "<"]}`)
	f.Add("a: &a [*a]\n---\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, format := range []format{jsonFormat, yamlFormat} {
			root, err := format.read(text, &budget{})
			if err != nil {
				continue
			}
			written, err := format.write(root, &budget{})
			if err != nil {
				continue
			}
			if root, err = format.read(written, &budget{}); err != nil {
				t.Fatalf("it was written as %q: %v", written, err)
			}
			if again, err := format.write(root, &budget{}); again != written {
				t.Fatalf("it was written as %q, and then as %q, %v", written, again, err)
			}
		}
	})
}
