package override

import "testing"

func TestYAMLKeepsTheSpellingOfEveryValue(t *testing.T) {
	const text = "debug: yes\nmode: 0755\nname: '007'\nports:\n- 0x50\nversion: 1.10\n"
	root, err := yamlFormat.read(text, &budget{})
	if err != nil {
		t.Fatal(err)
	}
	if got, err := yamlFormat.write(root, &budget{}); err != nil || got != text {
		t.Errorf("wrote %q, %v; want %q", got, err, text)
	}
	if _, err := yamlFormat.read("a: &a [*a]", &budget{}); err == nil {
		t.Error("a cycle was accepted")
	}
}
