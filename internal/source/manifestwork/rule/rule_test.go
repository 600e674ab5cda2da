package rule

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"
	workv1 "open-cluster-management.io/api/work/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
)

const sample = `{"metadata": {"annotations": {"a.b/c": "x"}}, "spec": {"big": "BIG", "half": 0.5, "none": null, "off": false, "empty": "", "list": [],
	"ports": [{"name": "web", "port": 80}, {"name": "admin", "port": 9000}]}, "status": {"replicas": 3, "conditions": [{"type": "Ready", "status": "True"}]}}`

func subject(gk string) *Subject {
	group, name, _ := strings.Cut(gk, "/")
	s, err := NewSubject(object.Resource{Group: group, Version: "v1", Kind: name}, &object.Object{JSON: []byte(strings.Replace(sample, "BIG", strings.Repeat("x", 20<<10), 1))})
	if err != nil {
		panic(err)
	}
	return s
}

func compileOne(config string) (Set, error) {
	var entry workv1.ManifestConfigOption
	if err := yaml.UnmarshalStrict([]byte(config), &entry); err != nil {
		panic(err)
	}
	sets, faults := Compile(field.NewPath("spec"), []workv1.ManifestConfigOption{entry})
	return sets[0], faults.ToAggregate()
}

func paths(path string) string {
	return fmt.Sprintf(`{feedbackRules: [{type: JSONPaths, jsonPaths: [{name: v, path: %q}]}]}`, path)
}

func ignoring(language, text string) string {
	return fmt.Sprintf(`{updateStrategy: {serverSideApply: {ignoreFields: [{condition: OnSpokePresent, %s: [%q]}]}}}`, language, text)
}

func cels(options string) string {
	return `{conditionRules: [{condition: C, type: CEL, ` + options + `}]}`
}

func TestFeedback(t *testing.T) {
	t.Parallel()
	const wellKnown = `{feedbackRules: [{type: WellKnownStatus}]}`
	for _, c := range []struct{ kind, config, want string }{
		{"/Pod", paths(".status.replicas"), `v={"type":"Integer","integer":3}`},
		{"/Pod", paths(".spec.off"), `v={"type":"Boolean","boolean":false}`},
		{"/Pod", paths(".spec.empty"), `v={"type":"String","string":""}`},
		{"/Pod", paths(`.spec.ports[?(@.port==80)].name`), `v={"type":"String","string":"web"}`},
		{"/Pod", paths(".spec.ports[*].port"), `v={"type":"JsonRaw","jsonRaw":"[80,9000]"}`},
		{"/Pod", paths(".spec.half"), `v={"type":"JsonRaw","jsonRaw":"0.5"}`},
		{"/Pod", paths(".spec.none"), ``},
		{"/Pod", paths(".spec.absent.too"), ``},
		{"/Pod", paths(".spec.list[0].ip"), ``},
		{"/Pod", paths(".spec"), `v: the value has more than 1024 bytes`},
		{"/Pod", paths(".spec.big"), `v: the value has more than 16384 bytes`},
		{"/Pod", `{feedbackRules: [{type: JSONPaths, jsonPaths: [{name: old, version: v0, path: .kind}, {name: v, version: v1, path: .kind}]}]}`,
			`v={"type":"String","string":"Pod"} old: the rule is for version v0, and the manifest has v1`},
		{"/Pod", wellKnown, `PodReady={"type":"String","string":"True"}`},
		{"batch/Job", wellKnown, `JobSucceeded={"type":"Integer","integer":0}`},
		{"apps/StatefulSet", wellKnown, `WellKnownStatus: only a Deployment, a DaemonSet, a Job and a Pod have one; use JSONPaths`},
	} {
		set, err := compileOne(c.config)
		if err != nil {
			t.Fatal(err)
		}
		values, faults := set.Feedback.Read(subject(c.kind), &Budget{})
		var got []string
		for _, v := range values {
			value, _ := json.Marshal(v.Value)
			got = append(got, v.Name+"="+string(value))
		}
		if got := strings.Join(append(got, faults...), " "); got != c.want {
			t.Errorf("%s: got %s, want %s", c.config, got, c.want)
		}
	}
}

func TestConditions(t *testing.T) {
	t.Parallel()
	const complete = `{conditionRules: [{condition: Complete, type: WellKnownConditions}]}`
	endless := strings.Repeat("lists.range(100).all(x, ", 4) + "true))))"
	for _, c := range []struct {
		kind, config string
		seen         kind.Observation
		want         string
	}{
		{"/Pod", cels(`celExpressions: ["hasConditions(object.status)", "quantity('1Gi').isGreaterThan(quantity('1Mi'))", "isSemver('1.2.3')"]`), kind.Observation{}, "True ConditionRuleEvaluated The manifest is C."},
		{"/Pod", cels(`celExpressions: ["hasConditions(object.spec)", "object.absent"], message: said`), kind.Observation{}, "False ConditionRuleEvaluated said"},
		{"/Pod", cels(`celExpressions: ["true"], message: said, messageExpression: "result ? '' : 'no'"`), kind.Observation{}, "True ConditionRuleEvaluated said"},
		{"/Pod", cels(`celExpressions: ["true"], message: said, messageExpression: object.kind`), kind.Observation{}, "True ConditionRuleEvaluated Pod"},
		{"/Pod", cels(`celExpressions: [object.absent]`), kind.Observation{}, "False ConditionRuleExpressionError no such key"},
		{"/Pod", cels(`celExpressions: [object.kind]`), kind.Observation{}, "False ConditionRuleExpressionError the expression gives string"},
		{"/Pod", cels(`celExpressions: ["` + endless + `"]`), kind.Observation{}, "False ConditionRuleExpressionError the expression's cost is over the limit of 1000000; have it look at less"},
		{"batch/Job", complete, kind.Observation{Healthy: true}, "False ConditionRuleEvaluated The manifest is not"},
		{"batch/Job", complete, kind.Observation{Finished: true, Healthy: true}, "True ConditionRuleEvaluated"},
		{"batch/Job", complete, kind.Observation{Finished: true}, "False ConditionRuleEvaluated The Job failed"},
		{"apps/Deployment", complete, kind.Observation{}, "Unknown ConditionRuleInvalid"},
	} {
		set, err := compileOne(c.config)
		if err != nil {
			t.Fatal(err)
		}
		s := subject(c.kind)
		judged := set.Conditions[0].Judge(s.GroupKind(), c.seen, s, &Budget{})
		if got := fmt.Sprint(judged.Status, " ", judged.Reason, " ", judged.Message); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.config, got, c.want)
		}
	}
}

func TestIgnores(t *testing.T) {
	t.Parallel()
	for config, want := range map[string]string{
		ignoring("jsonPointers", "/metadata/annotations/a.b~1c"):                     "[[metadata annotations a.b/c]]",
		ignoring("jsonPaths", `.metadata.annotations.a\.b/c`):                        "[[metadata annotations a.b/c]]",
		ignoring("jsonPaths", `.data`):                                               "[[data]]",
		ignoring("jsonPaths", `.spec['replicas']`):                                   "[[spec replicas]]",
		ignoring("jsonPaths", `.spec.ports[*].port`):                                 "[[spec ports 0 port] [spec ports 1 port]]",
		ignoring("jsonPaths", `.spec.ports[?(@.port==9000)].name`):                   "[[spec ports 1 name]]",
		ignoring("jqPathExpressions", `.spec.ports[] | select(.port > 80)`):          "[[spec ports 1]]",
		ignoring("jqPathExpressions", `.spec.ports[-1].name`):                        "[[spec ports 1 name]]",
		ignoring("jqPathExpressions", `.metadata.annotations["a.b/c"], .spec.other`): "[[metadata annotations a.b/c] [spec other]]",
		ignoring("jqPathExpressions", `.spec.absent[].name, .spec.off`):              "[[spec off]]",
		ignoring("jqPathExpressions", `.spec.big.field`):                             "cannot ignore .spec.big.field: " + errShape.Error(),
	} {
		set, err := compileOne(config)
		if err != nil {
			t.Fatal(err)
		}
		selected, err := set.Ignores.Select(t.Context(), []byte(sample))
		got := fmt.Sprint(selected[workv1.IgnoreFieldsConditionOnSpokePresent])
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", config, got, want)
		}
	}
}

func TestWhatIsUnboundedOrMalformedIsRefused(t *testing.T) {
	t.Parallel()
	for _, config := range []string{
		paths("{.status}"), paths(".a}{.b"), paths("range .a[*]"), paths("..a..b"), paths(".a[0,0][0,0]"), paths("." + strings.Repeat("a", 5000)),
		ignoring("jsonPointers", "spec"), ignoring("jsonPaths", ".spec.ports[0]"), ignoring("jsonPaths", "..name"), ignoring("jsonPaths", ".spec.*"),
		ignoring("jqPathExpressions", `select("x" * 1e9)`), ignoring("jqPathExpressions", `def f: f; f`), ignoring("jqPathExpressions", `.[range(1e9)]`),
		ignoring("jqPathExpressions", `.["\(.)\(.)"]`), ignoring("jqPathExpressions", `.[$ENV.HOME]`), ignoring("jqPathExpressions", `. as $x | .`),
		cels(`celExpressions: ["1"]`), cels(`celExpressions: [result]`), cels(`celExpressions: []`), cels(`celExpressions: ["true"], messageExpression: "1"`),
		cels(`celExpressions: [` + strings.Repeat(`"true", `, maxExpressions+1) + `]`),
		`{conditionRules: [{condition: Applied, type: CEL, celExpressions: ["true"]}]}`,
	} {
		if _, err := compileOne(config); err == nil {
			t.Errorf("%.200s was accepted", config)
		}
	}
}

func TestEndlessSelectionEndsWithItsContext(t *testing.T) {
	t.Parallel()
	set, err := compileOne(ignoring("jqPathExpressions", strings.Repeat("(., .) | ", 60)+"empty"))
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := set.Ignores.Select(ctx, []byte(sample)); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the deadline", err)
	}
}

func TestFeedbackEndsWithItsBudget(t *testing.T) {
	t.Parallel()
	set, _ := compileOne(paths("..replicas"))
	s, budget := subject("/Pod"), &Budget{}
	for range 1000 {
		if _, faults := set.Feedback.Read(s, budget); len(faults) > 0 {
			return
		}
	}
	t.Error("a thousand searches of the whole object were allowed")
}

func TestAnyAcceptedPathCanBeEvaluated(t *testing.T) {
	t.Parallel()
	piece := rapid.SampledFrom(strings.Fields(`.spec .ports .none .name .. .* [*] [] [0] [-1] [1:] [0,1] ['spec'] [?(@.port==80)] [?(@.none)] [?(@.name>1)] | . ? " ' { } ( ) @ $ \`))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(piece, 1, 5).Draw(t, "pieces"), "")
		for _, config := range []string{paths(text), ignoring("jsonPaths", text), ignoring("jqPathExpressions", text)} {
			if set, err := compileOne(config); err == nil {
				_, faults := set.Feedback.Read(subject("/Pod"), &Budget{})
				if _, err := set.Ignores.Select(t.Context(), []byte(sample)); strings.Contains(fmt.Sprint(faults, err), "admin") {
					t.Fatalf("%v %v quotes the object", faults, err)
				}
			}
		}
	})
}
