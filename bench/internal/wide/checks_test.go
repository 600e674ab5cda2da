package wide

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"
)

func tree(t *testing.T, text string) (value any) {
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestACopyMustHaveWhatTheInputSets(t *testing.T) {
	written := tree(t, `{metadata: {name: a}, spec: {clusterIP: "", cpu: 0.5, ports: [{port: 80}, {port: 81}]}}`)
	template := tree(t, `{metadata: {name: a}, spec: {clusterIP: 10.0.0.1, cpu: 500m, ports: [{port: 80, nodePort: 1}, {port: 81}]}}`)
	for sent, want := range map[string]string{
		`{spec: {clusterIP: 10.0.0.2, cpu: 500m, ports: [{port: 80, nodePort: 2}, {port: 81}]}}`: "",
		`{spec: {cpu: 500m, ports: [{port: 80}, {port: 82}]}}`:                                   ".spec.ports[1].port",
		`{spec: {cpu: 500m, ports: [{port: 80}]}}`:                                               ".spec.ports",
		`{spec: {ports: [{port: 80}, {port: 81}]}}`:                                              ".spec.cpu",
	} {
		if got := difference(written, template, tree(t, sent), ""); got != want {
			t.Errorf("%s differs at %q, want %q", sent, got, want)
		}
	}
}

func TestAMemberMustHoldWhatTheLoneClusterDoes(t *testing.T) {
	want := holding{{Name: "a"}: {"edition": "second"}}
	for complaint, got := range map[string]holding{
		"":               {{Name: "a"}: {"edition": "second", "mark": "hub"}},
		"has the labels": {{Name: "a"}: {"edition": "first"}},
		"is missing":     {},
		"is left behind": {{Name: "a"}: {"edition": "second"}, {Name: "b"}: nil},
	} {
		if err := got.matches(want); (err == nil) != (complaint == "") || err != nil && !strings.Contains(err.Error(), complaint) {
			t.Errorf("%v: got %v, want %q", got, err, complaint)
		}
	}
}

func TestParse(t *testing.T) {
	if in, err := parse("# only a comment\n" + definitions(10) + apps(2, "") + "---\n"); err != nil || len(in) != 7 {
		t.Errorf("got %d objects and %v, want 7", len(in), err)
	}
	for _, stream := range []string{
		"",
		"---\nname: no kind",
		"---\nkind: ValidatingWebhookConfiguration",
		"---\nkind: APIService",
		"---\n{kind: CustomResourceDefinition, spec: {conversion: {strategy: Webhook}}}",
	} {
		if _, err := parse(stream); err == nil {
			t.Errorf("%q is accepted", stream)
		}
	}
}
