package rule

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
)

// FuzzFeedbackPath checks that a path which is accepted can be evaluated, and that no fault quotes the object.
func FuzzFeedbackPath(f *testing.F) {
	for _, text := range []string{".spec.ports[?(@.port>80)].name", "..ports[0,1]['name']", ".spec.ports[-1:9:2]", `.metadata.annotations.a\.b/c`, ".spec.*", ""} {
		f.Add(text)
	}
	s := subject("/Pod")
	f.Fuzz(func(t *testing.T, text string) {
		path, err := parseJSONPath(text)
		if err != nil {
			return
		}
		if values, faults := (Feedback{{name: "v", path: path}}).Read(s, &Budget{}); len(values)+len(faults) > 1 || strings.Contains(fmt.Sprint(faults), "admin") {
			t.Fatalf("got %v and %v", values, faults)
		}
	})
}

// FuzzIgnoredField checks, in all three languages, that a selection is bounded and that no error quotes the manifest.
func FuzzIgnoredField(f *testing.F) {
	for _, text := range []string{
		"/metadata/annotations/a.b~1c", ".spec.ports[*].name", ".spec['half']", `.spec.ports[-1] | select(.name | test("^a")) // ..`, `.spec[.spec.ports[1].name].x`,
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, parse := range []func(string) (selector, error){parsePointer, parseFieldPath, parseJQ} {
			selects, err := parse(text)
			if err != nil {
				continue
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			selected, err := Ignores{{selects: selects}}.Select(ctx, []byte(sample))
			cancel()
			if len(selected[""]) > maxPaths || strings.Contains(fmt.Sprint(err), "admin") {
				t.Fatalf("got %d paths and %v", len(selected[""]), err)
			}
		}
	})
}

// FuzzCEL checks that an expression which passes the guards ends in a condition that can be stored.
func FuzzCEL(f *testing.F) {
	f.Add(`object.spec.ports.map(p, [p.name, p]).exists(q, q[0] in ["web"]) && {"a": object.?none} != {}`)
	f.Add(`object.spec.ports.transformMap(i, p, p.port)[0] + object.spec.half`)
	s := subject("/Pod")
	f.Fuzz(func(t *testing.T, text string) {
		if program, err := tests.parse(text); err == nil {
			c := Condition{Type: "C"}
			c.tests = append(c.tests, program)
			if got := c.Judge(pod, kind.Observation{}, s, &Budget{}); got.Status == "Unknown" || len(got.Message) > 2<<10 || strings.Contains(got.Message, "internal error") {
				t.Fatalf("got %+v", got)
			}
		}
	})
}

func TestCELPaysForAllThatAValueHolds(t *testing.T) {
	t.Parallel()
	const ten = "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]"
	variables := map[string]any{"object": object.Tree{"list": make([]any, 20_000)}}
	for text, want := range map[string]string{
		"[1]" + strings.Repeat(".map(x, {x: x})", 16) + " == []":                           "limit of 16",
		"[1]" + strings.Repeat(".map(x, [x, x])", 16) + ".all(x, x == x)":                  "limit of 16",
		strings.Repeat("[", 101) + strings.Repeat("]", 101) + " == []":                     "limit of 50 ",
		strings.Repeat("optional.of(", 51) + "1" + strings.Repeat(")", 51) + ".hasValue()": "limit of 50 ",
		"[1]" + strings.Repeat(".map(x, "+ten+".map(y, x))", 9) + ".all(x, x == x)":        "limit of 1000000",
		"object.list.all(x, [object] == [object])":                                         "limit of 1000000",
		"object.list.filter(x, x == null).size() == size(object.list) && object != null":   "<nil>",
	} {
		program, err := tests.parse(text)
		if err == nil {
			_, err = evaluate[bool](program, variables, &Budget{})
		}
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.100s: got %v, want %s", text, err, want)
		}
	}
}

func TestAWorkHasRoomForOnlySoMuchDifferentCEL(t *testing.T) {
	t.Parallel()
	var same, different string
	for i := range 20 {
		same += `"true` + strings.Repeat(" ", 4000) + `", `
		different += `"true` + strings.Repeat(" ", 4000+i) + `", `
	}
	if _, err := compileOne(cels("celExpressions: [" + same + "]")); err != nil {
		t.Error(err)
	}
	if _, err := compileOne(cels("celExpressions: [" + different + "]")); !strings.Contains(fmt.Sprint(err), "limit of 64 KiB") {
		t.Errorf("got %v", err)
	}
}

func TestJQSearchesOnlyForConstants(t *testing.T) {
	t.Parallel()
	for text, accepted := range map[string]bool{`select(contains("a"))`: true, `select(test("a"; "i"))`: true, `select(contains(.))`: false, `select(test("a", .b))`: false} {
		if _, err := parseJQ(text); (err == nil) != accepted {
			t.Errorf("%s: %v", text, err)
		}
	}
}
