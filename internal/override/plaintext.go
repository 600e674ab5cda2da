package override

import (
	"fmt"
	"maps"
	"slices"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/object"
)

func plaintextStep(o policy.PlaintextOverrider) step {
	op := newOperation(o.Operator, o.Path, o.Value.Raw, utiljson.Unmarshal)
	return step{describe(o.Operator, o.Path), func(t *tailor) error { return t.patch(op) }}
}

func describe(operator policy.OverriderOperator, path string) string {
	if path == "" {
		path = pointer{}.String()
	}
	return fmt.Sprintf("%s %s", operator, path)
}

// metadataSteps edits labels or annotations. Unlike plaintext, it passes over keys that are absent.
func metadataSteps(group string, o policy.LabelAnnotationOverrider) []step {
	var steps []step
	for _, key := range slices.Sorted(maps.Keys(o.Value)) {
		op := &operation{operator: o.Operator, path: pointer{"metadata", group, key}, value: o.Value[key], size: len(o.Value[key])}
		steps = append(steps, step{describe(o.Operator, op.path.String()), func(t *tailor) error {
			if _, ok := object.At[object.Tree](t.tree(), "metadata", group)[key]; !ok && o.Operator != policy.OverriderAdd {
				return nil
			}
			return t.patch(op)
		}})
	}
	return steps
}
